"""The English words that the rules of negation know, by the part that they play."""

_CUES = {
    # Words that negate.
    "NEGATOR": "no without neither nor",
    "NOT": "not never cannot dont doesnt didnt isnt wasnt hasnt havent cant",
    "BEFORE_NT": """don doesn didn isn aren wasn weren hasn haven hadn can couldn won wouldn
        shouldn""",
    "DENIES": "deny denies denied denying",
    "NEGATIVE": "negative neg",
    "ABSENT": "absent unlikely",
    "FOUND": """seen found present noted detected identified observed appreciated visualized
        visualised evident reported demonstrated confirmed elicited heard palpated palpable""",
    # The answers of a form.
    "NO": "no none nil never denies denied negative neg absent false n",
    "YES": "yes y true positive pos present unknown",
    "AFTER_NO": "any known noted reported used ever",
    # What may stand between "denies" and the colon of its list.
    "LISTING": """any all of for the following history evidence signs symptoms complaints having
        experiencing""",
    # A negator denies only these, and not what follows: "no change in effusion".
    "CHANGE": """change changes changed increase decrease reduction improvement improved improve
        resolution resolved resolve relief relieve relieved help helped worsening progression
        doubt contrast delay""",
    "DEGREE": """significant interval appreciable substantial further much major real definite
        obvious gross suspicious marked notable overall any a an""",
    "ABLE": "able possible to",
    "SURE": "sure certain necessarily just only",
    # Words that end a clause.
    "OPENER": """but however although though except yet whereas which because reports endorses
        admits complains presents only aside apart despite besides who""",
    # Words that show a stretch after a comma to be a statement, and no item of a list.
    "SUBJECT": "he she they we patient pt there",
    "IS": "is was has",
    "ARE": "are were have",
    "SHOWS": "had shows showed reveals revealed demonstrates",
    "VERB": """will would should may might does did smokes smoked drinks drank takes took uses
        lives lived works walks walked eats ate sleeps slept feels felt looks looked appears
        appeared seems seemed remains remained continues continued continue requires required
        needs needed receives received develops developed started starts start stopped quit
        underwent undergoes attends tolerates tolerated tolerating ambulates ambulated ambulating
        mobilising mobilizing states stated says said describes described notes reported
        complained endorsed presented admitted discharged transferred treated given prescribed
        diagnosed referred advised returned became got gets went goes came wears vapes chews
        exercises refuses refused declines declined wants persists persisted suffers
        injects consumes drives swims plays enjoys follows keeps gives makes tries agrees agreed
        understands plans resides sees saw knows thinks believes mentions experiences experienced
        mobilises mobilizes manages managed responded recovered commenced begun began grew
        sent ordered""",
    "STATE": """present positive normal stable intact clear regular soft supple warm alert awake
        afebrile comfortable unremarkable unchanged improved improving better worse resolved well
        daily independently ongoing smoker drinker""",
    "LEAD": "on with taking using still now currently mild moderate minimal trace slight small",
    "LINK": "or nor when while that if as whether",
    "ADVERB": """also again completely entirely fully definitely definitively totally reliably
        effectively essentially clinically subsequently ultimately later then now currently
        previously reportedly clearly otherwise since all both yet be been being""",
    "LINKING": """felt thought found considered deemed appears appeared seems seemed remains
        remained came returned tested""",
    # What may follow a cue that has no object: "ruled out by CT".
    "AFTER_CUE": "by on in at with after during via since today yesterday given so x x2 x3",
}
CUES = {name: words.split() for name, words in _CUES.items()}
