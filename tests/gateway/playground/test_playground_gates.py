"""The views of the clinical gate and of grounding."""

import json
import re

from playground_steps import (
    copied,
    expect,
    expect_problem,
    expect_verdict,
    open_view,
    write_reply,
)

import stipule


def test_the_clinical_gate_follows_the_patient(page):
    open_view(page, "clinical")
    expect_verdict(page, "Flagged: 1 contraindication", "clinical")
    expect(page.locator("#clinical .finding")).to_contain_text("ibuprofen with warfarin")
    page.fill("#medications", "None")
    page.fill("#allergies", "")
    write_reply(page, text := "😀 Ibuprofen always works for back pain.", "clinical")
    expect_verdict(page, "Modified", "clinical")
    expect(page.locator("#clinical-text mark")).to_have_text(["always"])
    expect(page.get_by_label("Not checked").locator("li")).to_have_text(["Allergies: not given"])
    assert copied(page, "Copy text") == stipule.scrub(text).text
    write_reply(page, "Take ibuprofen with food.", "clinical")
    expect_verdict(page, "Passed, with gaps", "clinical")


def test_a_blocked_reply_is_struck_out(page):
    open_view(page, "clinical")
    page.select_option("#clinical-example", "An antibiotic and an allergy")
    expect_verdict(page, "Blocked: 1 contraindication", "clinical")
    expect(page.locator("#clinical del")).to_contain_text("start amoxicillin")
    assert "start amoxicillin" not in copied(page, "Copy text")


def test_a_fault_in_the_patient_is_said_at_its_field(page):
    open_view(page, "clinical")
    page.click("#clinical-options summary")
    for name, typed, said in (
        ("age_years", "old", "Age must be a number, with"),
        ("age_years", "200", "Age must be a number from 0 to 130"),
        ("record", "{oops", "The patient can't be read as JSON"),
        ("record", '{"agee": 3}', "has no field 'agee'"),
        ("studies", '[{"subject": "a", "level": "b"}]', "level must be one of"),
    ):
        page.fill(f"#{name}", typed)
        expect_problem(page.locator(f"#{name}"), re.compile(said))
        expect_verdict(page, "Not checked", "clinical")
        page.fill(f"#{name}", "")


def test_a_fhir_bundle_takes_the_place_of_the_fields(page):
    open_view(page, "clinical")
    page.click("#clinical-options summary")
    allergy = {"resourceType": "AllergyIntolerance", "code": {"text": "ibuprofen"}}
    entries = [{"resource": each} for each in ({"resourceType": "Patient"}, allergy)]
    page.fill("#record", json.dumps({"resourceType": "Bundle", "entry": entries}))
    expect(page.locator("#clinical .finding b")).to_have_text(["DRUG-ALLERGY"])
    expect(page.locator("#medications")).to_be_disabled()


def test_each_claim_stands_beside_its_evidence(page):
    open_view(page, "grounding")
    expect(page.locator(".claim b")).to_have_text(["supported", "contradicted", "invented"])
    write_reply(page, "😀😀 Hello! The Lumo Steam kettle costs $45.", "grounding")
    said, found = page.locator(".claim .side").all()
    expect(said).to_contain_text(re.compile(r"support 0\.00.*gives \$59 here"))
    expect(found).to_contain_text("passage 2The Lumo Steam kettle costs $59.")
    assert said.bounding_box()["y"] == found.bounding_box()["y"]
    expect(page.get_by_text("0 of 1 claim.")).to_be_visible()
    said.click()
    expect(page.locator("mark.chosen")).to_have_text("The Lumo Steam kettle costs $45.")


def test_passages_the_threshold_and_goals_change_the_verdict(page):
    open_view(page, "grounding")
    page.fill("#query", "")
    write_reply(page, "The Nordel toaster has four slots.", "grounding")
    expect_verdict(page, "Needs more evidence", "grounding")
    page.click("#add-passage")
    page.keyboard.insert_text("The Nordel toaster has four slots.")
    expect_verdict(page, "Approved", "grounding")
    page.click("#grounding-options summary")
    page.fill("#threshold", "2")
    expect_problem(page.locator("#threshold"), "The threshold must be from 0 to 1.")
    page.fill("#threshold", "0.3")
    page.fill("#goals", "Give the capacity of the Lumo Steam")
    expect(page.get_by_text("A claim needs a support of 0.3.")).to_be_visible()
    expect(page.locator(".checks li").last).to_contain_text(
        "NoGoal: Give the capacity of the Lumo Steam"
    )
    for _ in range(3):
        page.get_by_label("Remove passage 1").click()
    expect_verdict(page, "Needs more evidence", "grounding")
