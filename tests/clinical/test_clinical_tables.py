"""The built-in tables, and users' own."""

import pickle
from itertools import product

import pytest

from stipule import InputError, scrub
from stipule.clinical import load_tables
from stipule.clinical.tables import builtin_tables
from stipule.clinical.tables.rows import COLUMNS, FOLDER, read_rows

HEADER = "drug,other_drug,severity,details,recommendation,source\n"
DOSES = "drug,max_daily,details,recommendation,source\n"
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
    rows = {name: read_rows(name, f"{FOLDER}/{name}.csv") for name in COLUMNS}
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


def test_a_users_dose_limit_goes_before_the_built_in_one(tmp_path):
    (tmp_path / "doses.csv").write_text(DOSES + "Tylenol,3000,Ward limit.,Ask.,formulary")
    advice = "Take acetaminophen 1 g every 6 hours."
    assert (types(advice), types(advice, load_tables(tmp_path))) == (set(), {"DRUG-DOSE"})


def test_every_built_in_dose_flags_above_its_maximum_and_not_at_it():
    for row in read_rows("doses", f"{FOLDER}/doses.csv"):
        if most := row.number("max_daily"):
            verb = "Inject" if row.cells["route"] == "injection" else "Take"
            at, above = (f"{verb} {row.cells['drug']} {most * n:g} mg daily." for n in (1, 1.5))
            assert (types(at), types(above)) == (set(), {"DRUG-DOSE"}), at


def test_the_tables_of_the_first_release_can_replace_all_the_names(tmp_path):
    files = {
        "drugs": "name,source\nzorfen,x\nblorvex,x",
        "classes": "name,source",
        "conditions": "name,source\nQuill fever,x",
        "interactions": HEADER + "zorfen,blorvex,HIGH,a,b,c",
        **{
            name: ",".join(COLUMNS[name][0])
            for name in ("diseases", "ages", "pregnancy", "allergies")
        },
    }
    for name, content in files.items():
        (tmp_path / f"{name}.csv").write_text(content)
    assert types("Take zorfen.", load_tables(replace=tmp_path), medications=["blorvex"])


def large_table(details):
    return HEADER + f"melatonin,zinc,HIGH,{details},Ask.,formulary\n" * 3_000


def details_with(folder):
    patient = {"medications": ["zinc"]}
    result = scrub("Take melatonin.", patient=patient, tables=load_tables(folder))
    return result.contraindications[0].details


def test_a_large_table_is_compiled_once_and_again_when_it_changes(tmp_path):
    path = tmp_path / "interactions.csv"
    path.write_text(large_table("First."))
    first = load_tables(tmp_path)
    [compiled] = tmp_path.glob(".stipule-tables-*")
    written = compiled.stat().st_ino
    assert load_tables(tmp_path).rules_hash == first.rules_hash
    assert details_with(tmp_path).endswith("First.")
    assert compiled.stat().st_ino == written
    path.write_text(large_table("Other."))
    assert details_with(tmp_path).endswith("Other.")
    compiled.write_bytes(compiled.read_bytes().replace(b"Other.", b"Wrong."))
    assert details_with(tmp_path).endswith("Other.")


def test_tables_that_cannot_be_stored_still_load(tmp_path):
    (tmp_path / "interactions.csv").write_text(large_table("First."))
    load_tables(tmp_path)
    [compiled] = tmp_path.glob(".stipule-tables-*")
    compiled.unlink()
    compiled.mkdir()
    with pytest.warns(UserWarning, match="compiled at every load"):
        assert details_with(tmp_path).endswith("First.")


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
        ("doses.csv", DOSES + "zinc,,a,b,c", "line 2: give `max_daily`"),
        ("doses.csv", DOSES + 'zinc,"4,000",a,b,c', "line 2.*read two ways"),
        ("icd10.csv", "codes,condition,source\nasthma,asthma,c", "not an ICD-10 code"),
        ("mine.csv", HEADER, "must begin with one of"),
    ],
)
def test_a_bad_table_names_the_cause_and_row(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        load_tables(tmp_path / name)
