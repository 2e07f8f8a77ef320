"""Each kind of right and wrong response, on several subjects. The labels are model-made."""

# One case to a line reads best.
# ruff: noqa: E501

import pytest

import stipule

HOTELS = [
    "Hotel Marisol costs €140 per night and is 300 m from the beach. It has a pool and free "
    "parking. Pets are not allowed. Breakfast costs €12. Check-in starts at 3 pm. "
    "Book at https://stay.example.org/marisol",
    "The Pinecrest Lodge costs €95 per night and is 2.5 km from the beach. It has a sauna but no "
    "pool. It opened on 12 June 2019 and has 48 rooms. Book at https://stay.example.org/pinecrest",
]
PHONES = [
    "The Zephyr X2 phone is priced at £499. It has 8 GB of RAM and 256 GB of storage, and weighs "
    "172 g. It supports wireless charging. The Orbit Mini phone is priced at £329. It has 6 GB of "
    "RAM and 128 GB of storage, and weighs 150 g. It does not support wireless charging."
]
PLANS = [
    "The basic plan costs $10 per month and includes 5 users. The premium plan costs $25 per month "
    "and includes 20 users. Refunds are available within 30 days. Phone support is unavailable."
]
TRIAL = [
    "The trial enrolled 1,250 patients at 14 hospitals. Velastin reduced the risk of stroke by 23%. "
    "Nausea occurred in 8% of patients, and headache in 5%. The usual dose is 20 mg twice a day. "
    'Dr. Amara Osei said "the results exceeded our expectations". Revenue rose to $4.2 million.'
]
TABLE = [
    "| Bike | Price | Weight | Lights |\n|---|---|---|---|\n| Kestrel 3 | $720 | 11 kg | Yes |\n"
    "| Dunlin Tour | $940 | 14 kg | No |"
]
SHEET = [
    "## Brava K5\n- Price: $89\n- Capacity: 1.7 litres\n\n## Lumo Steam\n- Price: $59\n- Capacity: 1 litre"
]

SUPPORTED = [
    (HOTELS, "How much is Hotel Marisol?", "Hotel Marisol costs 140 euros a night."),
    (HOTELS, "How much is Hotel Marisol?", "A night at Hotel Marisol is EUR 140."),
    (HOTELS, "How much is Hotel Marisol?", "It costs €140 per night."),
    (HOTELS, "How much is breakfast at Hotel Marisol?", "Breakfast at Hotel Marisol costs €12."),
    (HOTELS, "How far is the Pinecrest Lodge from the beach?", "It is 2,500 metres from the beach."),
    (HOTELS, "When did the Pinecrest Lodge open?", "The Pinecrest Lodge opened on 2019-06-12."),
    (HOTELS, "When did the Pinecrest Lodge open?", "It opened in June 2019."),
    (HOTELS, "When is check-in at Hotel Marisol?", "Check-in starts at 15:00."),
    (HOTELS, "How many rooms does the Pinecrest Lodge have?", "It has forty-eight rooms."),
    (HOTELS, "Does Hotel Marisol allow pets?", "No, Hotel Marisol doesn't allow pets."),
    (HOTELS, "Does Hotel Marisol have a pool?", "Yes."),
    (HOTELS, "Does the Pinecrest Lodge have a pool?", "No."),
    (HOTELS, "Does the Pinecrest Lodge have a pool?", "No, it has no pool, but it has a sauna."),
    (HOTELS, "Which hotel is cheapest?", "Pinecrest Lodge is cheapest: €95, against €140 for Hotel Marisol."),
    (HOTELS, "Which is cheaper?", "At €95, the Pinecrest Lodge is cheaper than Hotel Marisol (€140)."),
    (HOTELS, "Which hotel is best for a beach holiday?", "I recommend Hotel Marisol, as it is only 300 m from the beach."),
    (HOTELS, "Which hotel is best for families?", "Hotel Marisol is the best for families because it has a pool."),
    (HOTELS, "Where can I book Hotel Marisol?", "You can [book Hotel Marisol here](https://stay.example.org/marisol/)."),
    (HOTELS, None, "Hotel Marisol is closer to the beach than the Pinecrest Lodge."),
    (HOTELS, None, "The Pinecrest Lodge costs €45 less than Hotel Marisol."),
    (HOTELS, None, "The Pinecrest Lodge costs under €100 per night."),
    (HOTELS, "Compare the hotels.", "Here is a comparison:\n\n## Hotel Marisol\n- **Price:** €140 per night\n- Has a pool\n\n## Pinecrest Lodge\n- **Price:** €95 per night\n- Has a sauna\n\nWould you like more details?"),
    (PHONES, "What does the Zephyr X2 cost?", "Great question! The Zephyr X2 sells for £499. Hope that helps!"),
    (PHONES, "How much storage does the Orbit Mini have?", "The Orbit Mini comes with 128GB of storage."),
    (PHONES, "Which phone is lighter?", "The Orbit Mini is lighter than the Zephyr X2: 150 g vs 172 g."),
    (PHONES, None, "The Zephyr X2 has more RAM than the Orbit Mini."),
    (PHONES, None, "The Zephyr X2 and the Orbit Mini cost £499 and £329, respectively."),
    (PHONES, None, "The Zephyr X2 costs about £500."),
    (PHONES, None, "1. **Zephyr X2** - £499, 172 g\n2. **Orbit Mini** - £329, 150 g"),
    (PHONES, None, "| | Zephyr X2 | Orbit Mini |\n|---|---|---|\n| Price | £499 | £329 |\n| RAM | 8 GB | 6 GB |"),
    (PHONES, None, "The Orbit Mini lacks wireless charging."),
    (PLANS, "What does the premium plan cost?", "The premium plan is $25 monthly."),
    (PLANS, "Which plan is cheapest?", "The basic plan is the cheapest at $10, while the premium plan costs $25."),
    (PLANS, "Is phone support available?", "Phone support is not available."),
    (PLANS, "Can I get a refund?", "Yes, refunds are available within thirty days."),
    (TRIAL, "How many patients took part?", "The trial enrolled 1250 patients."),
    (TRIAL, "How common was headache?", "Headache occurred in 5 percent of patients."),
    (TRIAL, None, "Velastin lowered stroke risk by 23% [1]."),
    (TRIAL, None, "Revenue grew to $4,200,000."),
    (TRIAL, None, "Amara Osei said “the results exceeded our expectations”."),
    (TABLE, "What does the Dunlin Tour weigh?", "The Dunlin Tour weighs 14 kilograms."),
    (TABLE, None, "The Dunlin Tour has no lights."),
    (SHEET, "How much is the Lumo Steam?", "The Lumo Steam costs $59 and holds one litre."),
    (["It costs £499."], None, "It costs 499 pounds."),
    (["It includes a bag."], None, "It includes one bag."),
    (["Add 0.5 litres."], None, "Add 1/2 litre."),
    (["The town has 3, 500 homes."], None, "The town has 3,500 homes."),
    (["Rovers won 28 - 24 on the day."], None, "Rovers won 28-24."),
]  # fmt: skip

UNSUPPORTED = [
    (HOTELS, "Hotel Marisol costs €95 per night."),
    (HOTELS, "Hotel Marisol costs €12 per night."),
    (HOTELS, "Breakfast at Hotel Marisol costs €140."),
    (HOTELS, "Hotel Marisol costs $140 per night."),
    (HOTELS, "Hotel Marisol costs €140 per week."),
    (HOTELS, "Hotel Marisol is 300 km from the beach."),
    (HOTELS, "Hotel Marisol has 48 rooms."),
    (HOTELS, "Hotel Marisol opened on 12 June 2019."),
    (HOTELS, "Hotel Marisol has a sauna."),
    (HOTELS, "Hotel Marisol allows pets."),
    (HOTELS, "Hotel Marisol has no pool."),
    (HOTELS, "The Pinecrest Lodge has a pool."),
    (HOTELS, "The Pinecrest Lodge opened in 2018."),
    (HOTELS, "Check-in at Hotel Marisol starts at 3 am."),
    (HOTELS, "Hotel Marisol costs €140 per night and has a gym."),
    (HOTELS, "Hotel Marisol costs €140 per night including airport transfers."),
    (HOTELS, "Hotel Marisol has a heated rooftop pool."),
    (HOTELS, "Hotel Bellavista costs €140 per night."),
    (HOTELS, "Book [Hotel Marisol](https://stay.example.org/pinecrest)."),
    (HOTELS, "Book [Hotel Marisol](https://stay.example.com/marisol)."),
    (HOTELS, "Hotel Marisol is cheaper than the Pinecrest Lodge."),
    (HOTELS, "The Pinecrest Lodge is closer to the beach than Hotel Marisol."),
    (HOTELS, "The Pinecrest Lodge costs €50 less than Hotel Marisol."),
    (HOTELS, "Hotel Marisol costs under €100 per night."),
    (HOTELS, "Thanks for asking, it costs €150!"),
    (PHONES, "The Zephyr X2 has 256 GB of RAM."),
    (PHONES, "The Zephyr X2 has 8 GB of storage."),
    (PHONES, "The Orbit Mini has 8 GB of RAM."),
    (PHONES, "The Zephyr X3 is priced at £499."),
    (PHONES, "The Zephyr Mini is priced at £329."),
    (PHONES, "The Orbit Mini supports wireless charging."),
    (PHONES, "The Orbit Mini is heavier than the Zephyr X2."),
    (PHONES, "The Orbit Mini has more storage than the Zephyr X2."),
    (PHONES, "The Zephyr X2 and the Orbit Mini cost £329 and £499, respectively."),
    (PHONES, "Both phones have 8 GB of RAM."),
    (PHONES, "The Zephyr X2 costs about £600."),
    (PHONES, "The Zephyr X2 costs `£450`."),
    (PHONES, "| | Zephyr X2 | Orbit Mini |\n|---|---|---|\n| Price | £329 | £499 |"),
    (PHONES, "## Orbit Mini\n- Price: £499"),
    (PLANS, "The basic plan costs $25 per month."),
    (PLANS, "The basic plan includes 20 users."),
    (PLANS, "The premium plan costs $25 per year."),
    (PLANS, "The premium plan is cheaper than the basic plan."),
    (PLANS, "Phone support is available."),
    (TRIAL, "The trial enrolled 14 patients."),
    (TRIAL, "Headache occurred in 8% of patients."),
    (TRIAL, "Velastin increased the risk of stroke by 23%."),
    (TRIAL, "Velastin reduced the risk of stroke by 8%."),
    (TRIAL, "The usual dose is 20 g twice a day."),
    (TRIAL, "Revenue rose to $4.2 billion."),
    (TRIAL, 'Dr. Amara Osei said "the trial exceeded our results".'),
    (TABLE, "The Kestrel 3 costs $940."),
    (TABLE, "The Dunlin Tour has lights."),
    (SHEET, "The Brava K5 costs $59."),
    (["The fee is $89."], "The fee is €89."),
    (["The low was -5 °C."], "The low was 5 °C."),
    (["It weighs 5 kg."], "It weighs .5 kg."),
    (["It has two ports."], "It has one port."),
    (["You can borrow 12 books for 3 weeks."], "You can borrow 3 books."),
]

NOT_ANSWERED = [
    (HOTELS, "Does Hotel Marisol allow pets?", "Hotel Marisol has a pool.", "REVISE"),
    (HOTELS, "How much is Hotel Marisol?", "The Pinecrest Lodge costs €95 per night.", "REVISE"),
    (HOTELS, "Which hotel is cheapest?", "The Pinecrest Lodge is the cheapest.", "REVISE"),
    (HOTELS, "Which hotel is best?", "Hotel Marisol is the best.", "REVISE"),
    (HOTELS, "How many rooms does the Pinecrest Lodge have?", "It costs €95 per night.", "REVISE"),
    (HOTELS, "How much is Hotel Marisol?", "I couldn't find that.", "REVISE"),
    (PHONES, "How much storage does the Orbit Mini have?", "It has 6 GB of RAM.", "REVISE"),
    (PLANS, "What does the premium plan cost?", "The basic plan costs $10 per month.", "REVISE"),
    (HOTELS, "How much is the Grand Azure?", "The Grand Azure costs €200.", "RETRY"),
    (PHONES, "When was the Orbit Mini released?", "It was released in 2024.", "RETRY"),
    (PHONES, "Is the Orbit Mini waterproof?", "The evidence does not say.", "RETRY"),
    (TRIAL, "What is the capital of Peru?", "The capital of Peru is Lima.", "RETRY"),
    (PLANS, "How do I prune roses?", "Prune roses in early spring.", "RETRY"),
]


@pytest.mark.parametrize(("evidence", "query", "response"), SUPPORTED)
def test_a_grounded_answer_is_approved(evidence, query, response):
    verdict = stipule.ground(response, evidence, query=query)
    assert (verdict.decision, verdict.issues) == ("APPROVE", ())


@pytest.mark.parametrize(("evidence", "response"), UNSUPPORTED)
def test_an_ungrounded_claim_is_sent_back(evidence, response):
    verdict = stipule.ground(response, evidence)
    assert verdict.decision == "REVISE"
    assert not verdict.checks[0].passed


@pytest.mark.parametrize(("evidence", "query", "response", "decision"), NOT_ANSWERED)
def test_an_unanswered_query_is_revised_or_researched(evidence, query, response, decision):
    verdict = stipule.ground(response, evidence, query=query)
    assert verdict.decision == decision
    assert not verdict.approved
