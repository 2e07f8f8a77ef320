"""The built-in tables, and users' own."""

import pickle
from itertools import product

import pytest

from stipule import InputError, scrub
from stipule.clinical import load_tables
from stipule.clinical.tables import builtin_tables

HEADER = "drug,other_drug,severity,details,recommendation,source\n"
MAOIS = "tranylcypromine phenelzine isocarboxazid procarbazine selegiline"
PROTEASE = (
    "ritonavir nelfinavir atazanavir indinavir saquinavir amprenavir darunavir lopinavir "
    "tipranavir fosamprenavir"
)
CYP3A4 = (
    f"{PROTEASE} clarithromycin erythromycin telithromycin amiodarone verapamil diltiazem "
    "ketoconazole itraconazole fluconazole voriconazole nefazodone aprepitant cimetidine"
)
CYP1A2 = "fluvoxamine amiodarone ticlopidine ciprofloxacin"
TORSADES = "sotalol dofetilide cisapride terfenadine astemizole probucol levomethadyl methadone"
# The 15 class pairs of Phansalkar et al., JAMIA 2012. The paper lists no members for the
# tricyclics or the QT drugs.
ONC = [
    (
        "dexmethylphenidate dextroamphetamine methylphenidate lisdexamfetamine methamphetamine "
        "phendimetrazine pseudoephedrine amphetamine benzphetamine diethylpropion phentermine "
        "atomoxetine",
        MAOIS,
    ),
    ("atazanavir", "omeprazole lansoprazole pantoprazole rabeprazole esomeprazole dexlansoprazole"),
    ("febuxostat", "azathioprine mercaptopurine"),
    (
        "fluoxetine paroxetine citalopram escitalopram sertraline fluvoxamine duloxetine "
        "nefazodone desvenlafaxine milnacipran venlafaxine",
        MAOIS,
    ),
    ("irinotecan", CYP3A4),
    ("meperidine methadone tapentadol fentanyl tramadol dextromethorphan", MAOIS),
    ("amitriptyline nortriptyline imipramine desipramine clomipramine doxepin amoxapine", MAOIS),
    (TORSADES, TORSADES),
    ("ramelteon", CYP1A2),
    ("bosentan rifapentine carbamazepine rifabutin rifampin St_John’s_wort", PROTEASE),
    ("simvastatin lovastatin", CYP3A4),
    ("ergotamine methylergonovine dihydroergotamine ergonovine", CYP3A4),
    ("tizanidine", f"{CYP1A2} mexiletine propafenone zileuton"),
    ("tranylcypromine", "procarbazine"),
    ("sumatriptan zolmitriptan rizatriptan", f"{MAOIS} moclobemide methylene_blue"),
]


def types(text, tables=None, **patient):
    return {flag.type for flag in scrub(text, patient=patient, tables=tables).contraindications}


@pytest.mark.parametrize(("firsts", "seconds"), ONC, ids=range(1, 16))
def test_every_onc_pair_flags_in_both_directions(firsts, seconds):
    for pair in product(firsts.split(), seconds.split()):
        one, other = (name.replace("_", " ") for name in pair)
        if one != other:
            assert types(f"Start {one}.", medications=[other]) == {"DRUG-DRUG"}, pair
            assert types(f"Start {other}.", medications=[one]) == {"DRUG-DRUG"}, pair


def test_every_spelling_in_the_tables_is_found():
    rows = builtin_tables().rows
    for row in rows["drugs"] + rows["classes"]:
        for name in (row.cells["name"], *row.items("other_names")):
            assert scrub(f"Take {name}.", patient={"allergies": [name]}).status == "blocked", name
    for row in rows["conditions"]:
        for name in (row.cells["name"], *row.items("other_names")):
            assert "unknown" not in str(scrub("Rest.", patient={"conditions": [name]}).unchecked)


def test_added_names_join_the_built_in_classes(tmp_path):
    (tmp_path / "drugs.csv").write_text("name,other_names,classes,source\nzorfen,Zörex,NSAID,label")
    tables = pickle.loads(pickle.dumps(load_tables(tmp_path)))
    assert types("Take ZÖREX.", tables, medications=["warfarin"]) == {"DRUG-DRUG"}
    assert tables.rules_hash != builtin_tables().rules_hash


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, encoding):
    path = tmp_path / "Ages (ward 3).CSV"
    rows = [
        "Ward rules;;;;;",
        "Drug;Under age;Severity;Details;Recommendation;Source",
        ";;;;;",
        '"Zyrtec; loratadine";0,5;high;"Too\r\nyoung.";Ask.;formulary',
    ]
    path.write_bytes("\r\n".join(rows).encode(encoding))
    tables = load_tables(path)
    assert types("Give cetirizine.", tables, age_years=0.4) == {"DRUG-AGE"}
    assert types("Give cetirizine.", tables, age_years=0.5) == set()


def test_a_replaced_table_loses_the_built_in_rows(tmp_path):
    path = tmp_path / "interactions.csv"
    path.write_text(HEADER + "melatonin,caffeine,MODERATE,Opposed.,Choose one.,formulary\n")
    tables = load_tables(replace=path)
    assert types("Take ibuprofen.", tables, medications=["warfarin"]) == set()
    assert types("Take melatonin.", tables, medications=["caffeine"]) == {"DRUG-DRUG"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("interactions.csv", HEADER + "warfarine,aspirin,HIGH,a,b,c", "line 2.*mean `warfarin`"),
        ("interactions.csv", HEADER + "\nwarfarin,aspirin,severe,a,b,c", "line 3: `severity`"),
        ("interactions.csv", HEADER + "warfarin,aspirin,HIGH,a,b,", "line 2: `source` is empty"),
        ("interactions.csv", "drug,severity\n", "no header row"),
        ("drugs.csv", "name,other_names,source\nx,Advil,c", "already a name of ibuprofen"),
        ("drugs.csv", "name,class,source\nx,NSAID,c", "did you mean `classes`"),
        ("ages.csv", "drug,severity,details,recommendation,source\nzinc,HIGH,a,b,c", "under_age"),
        ("mine.csv", HEADER, "must begin with one of"),
    ],
)
def test_a_bad_table_names_the_cause_and_row(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        load_tables(tmp_path / name)
