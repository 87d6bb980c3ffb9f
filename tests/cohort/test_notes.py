from sigterms.cohort import spool
from sigterms.reading import source


def test_the_report_comes_first_and_addenda_follow_in_order(hospital):
    stay = hospital.stay(1, 0, 2, note=False)
    hospital.note(stay, 3, "third", description="Addendum")
    hospital.note(stay, 1, "second", description="Addendum")
    hospital.note(stay, 2, "first")
    assert hospital.build()[stay]["text"] == "first\n\nsecond\n\nthird"


def test_mimic_iv_notes_follow_their_sequence_numbers(hospital):
    stay = hospital.stay(1, 0, 2, note=False)
    del hospital.tables["NOTEEVENTS"]
    hospital.tables["note/discharge"] = [
        {"hadm_id": stay, "note_type": kind, "note_seq": number, "text": f"n{number}"}
        | {"charttime": hospital.time(2)}
        for kind, number in [("AD", 10), ("AD", 9), ("DS", 8)]
    ]
    assert hospital.build()[stay]["text"] == "n8\n\nn9\n\nn10"


def test_notes_of_no_use_are_counted(hospital):
    stay, newborn = (
        hospital.stay(1, 0, 2, note=False),
        hospital.stay(2, 0, 2, "NEWBORN", note=False),
    )
    hospital.note(stay, 2, "NA")
    hospital.note(stay, 2, "wrong patient", error="1")
    hospital.note(stay, 2, "slept", category="Nursing")
    hospital.note(stay, 2, " \n")
    hospital.note("", 2, "outpatient")
    hospital.note(newborn, 2, "baby")
    assert hospital.build()[stay]["text"] == "NA"
    assert {why: n for why, n in hospital.summary["notes"]["excluded"].items() if n} == {
        "of another type": 1,
        "marked as an error": 1,
        "empty": 1,
        "of no known stay": 1,
        "of a stay that is left out": 1,
    }


def test_a_note_that_could_describe_the_readmission_is_left_out(hospital):
    stay, only_late = hospital.stay(1, 0, 2.4), hospital.stay(2, 0, 2.4, note=False)
    same_day = hospital.stay(3, 0, 2.4)
    for patient, start in [(1, 9.5), (2, 9.5), (3, 2.9)]:
        hospital.stay(patient, start, 12, "ELECTIVE")
    for day, text in [(8, "before"), (9, "that day"), (10, "readmitted")]:
        hospital.note(stay, day, text, description="Addendum")
    hospital.note(only_late, 10, "readmitted")
    rows = hospital.build(as_of=24 * 20)
    assert rows[stay]["text"].endswith('"well".\n\nbefore')
    assert same_day in rows
    assert hospital.excluded == {"notes only after the next admission": 1}


def test_a_note_stored_after_the_next_admission_is_late_too(hospital):
    first, second = hospital.stay(1, 0, 2), hospital.stay(1, 9, 12)
    hospital.tables["NOTEEVENTS"][0]["STORETIME"] = hospital.time(9.5)
    assert list(hospital.build()) == [second] != [first]


def test_notes_scattered_over_many_batches_are_joined(hospital, monkeypatch):
    monkeypatch.setattr(source, "BATCH_BYTES", 500)
    monkeypatch.setattr(spool, "BATCH_BYTES", 300)
    stays = [hospital.stay(patient, 0, 2, note=False) for patient in range(60)]
    for part in range(3):
        for stay in reversed(stays):
            hospital.note(stay, 2, f'é "{stay}"\r\n{part}')
    assert {stay: row["text"] for stay, row in hospital.build().items()} == {
        stay: "\n\n".join(f'é "{stay}"\r\n{part}' for part in range(3)) for stay in stays
    }
