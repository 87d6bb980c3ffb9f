"""The commands, from Python."""

from sigterms.errors import python_spelling
from sigterms.models.saved import SavedModel
from sigterms.workflow.calling import as_method
from sigterms.workflow.context import context
from sigterms.workflow.deploy import deploy
from sigterms.workflow.evaluate import evaluate
from sigterms.workflow.extract import extract
from sigterms.workflow.fit import fit
from sigterms.workflow.index import index
from sigterms.workflow.options import File
from sigterms.workflow.predict import predict
from sigterms.workflow.report import report
from sigterms.workflow.resample import resample
from sigterms.workflow.validate import validate
from sigterms.workflow.workspace import Workspace


class Study:
    """A work folder, with a method for each command that works on its notes or its model.

    A method takes its command's options, with underscores. Its result has ``to_dict()``, which is
    the command's JSON, ``to_frame()``, its main table, and ``notices``, which are warnings too.

    Parameters
    ----------
    workdir : path, optional
        The folder, which the commands can use too. With none, the engine is the embedded one and
        nothing is kept.
    engine, url, index : str, optional
        Where the notes are stored, as on the command line.

    Examples
    --------
    >>> study = Study()
    >>> study.index("notes.csv")  # doctest: +SKIP
    >>> study.evaluate(vocab=25).to_frame()  # doctest: +SKIP
    """

    @python_spelling()
    def __init__(
        self,
        workdir: File | None = None,
        *,
        engine: str | None = None,
        url: str | None = None,
        index: str | None = None,
    ) -> None:
        self.workspace = Workspace(workdir, engine, url, index)

    index = as_method(index)
    extract = as_method(extract)
    context = as_method(context)
    evaluate = as_method(evaluate)
    report = as_method(report)
    resample = as_method(resample)
    fit = as_method(fit)
    predict = as_method(predict)
    deploy = as_method(deploy)
    validate = as_method(validate)

    @property
    @python_spelling()
    def model(self) -> SavedModel:
        """The model that the last ``evaluate`` saved, as ``load_model`` gives it."""
        return self.workspace.model()
