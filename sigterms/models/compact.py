"""The compact model: a few terms, chosen together, those that lower the risk included."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sigterms.features.base import Block, Inputs
from sigterms.features.covariates import covariate_blocks
from sigterms.features.length import Length
from sigterms.features.terms import Terms, Weighting
from sigterms.models.design import Design
from sigterms.models.forward import select_forward
from sigterms.models.linear import LinearModel, Spec
from sigterms.models.logistic import ROUGH_TOLERANCE, derivatives, fit_logistic, sigmoid
from sigterms.models.prior import note_counts, prior_scales, repetition_statistics
from sigterms.terms.clusters import design_effects, is_shared
from sigterms.terms.families import best_of_nested, candidate_families, family_columns
from sigterms.terms.scores import g_statistics
from sigterms.terms.selection import TrainingSet, remembered
from sigterms.tokens.patterns import Patterns, members_of

WEIGHTING = Weighting("bm25", k1=3.0)
POOL_BASE = 100
POOL_PER_TERM = 4
SPARE_CANDIDATES = 100
"""For those that the privacy rule, or one cluster's notes, will put out of the pool."""
COMMON_SHARE = 0.2
UBIQUITOUS_SHARE = 0.8
UBIQUITOUS_TERMS = 100
TEACHER_PENALTY = 3.0
TEACHER_SHARE = 0.5
LEAST_CONTROLS = 60_000
CONTROLS_PER_CASE = 2


def likely_columns(spec: Spec, training: TrainingSet) -> np.ndarray:
    best = _best(training, spec.min_doc_count, _pool_size(spec.size) + SPARE_CANDIDATES)
    families = family_columns(training, _families(spec, training))
    return np.array([*best, *families, *spec.keep, *spec.concepts], int)


def fit(spec: Spec, training: TrainingSet) -> LinearModel:
    columns = offered_columns(spec, training)
    inputs, truth, clusters = training.inputs(columns), training.truth, training.clusters
    model = fit_compact(inputs, truth, spec.size, keep=range(len(spec.keep)), clusters=clusters)
    return replace(model, columns=columns[model.columns])


def offered_columns(spec: Spec, training: TrainingSet) -> np.ndarray:
    """The kept terms, then the concepts, words and families to choose among.

    Only terms that the user named may count a word that another counts too.
    """
    named = np.array([*spec.keep, *spec.concepts], int)
    concepts = np.array([column for column in spec.concepts if column not in spec.keep], int)
    concepts = concepts[training.may_use(concepts, spec.min_doc_count)]
    terms = training.cache.names(named)
    taken = Patterns([*terms, *(member for term in terms for member in members_of(term))])

    words = _allowed_words(spec, training)
    if taken:
        words = words[[not taken.overlaps(word) for word in training.cache.names(words)]]
    if families := [name for name in _families(spec, training) if not taken.overlaps(name)]:
        words = best_of_nested(training, words, families, spec.min_doc_count)
    return np.array([*spec.keep, *concepts, *words], int)


def _families(spec: Spec, training: TrainingSet) -> list[str]:
    """The families that seem to have more evidence than the last word of the pool."""
    if not spec.families:
        return []
    last = _ranked(training, spec.min_doc_count)[_pool_size(spec.size) :][:1]
    a, b = training.note_counts(last)
    least = g_statistics(a, training.class_size, b, len(training.rows)).max(initial=0)
    return candidate_families(training, least)


def _allowed_words(spec: Spec, training: TrainingSet) -> np.ndarray:
    """Enough of the best words and phrases that are allowed to fill the pool.

    Words that owe their rank to one patient, or to one text's copies, do not count as filling it.
    """
    wanted, ranked = _pool_size(spec.size), _ranked(training, spec.min_doc_count)
    depth = wanted + SPARE_CANDIDATES
    while True:
        best = _best(training, spec.min_doc_count, depth)
        sound = allowed = best[training.may_show(best)]
        if training.has_copies:
            sound = allowed[is_shared(training.counts(allowed), training.clusters)]
        if len(sound) >= wanted or depth >= len(ranked):
            return allowed
        depth *= 2


def _pool_size(size: int) -> int:
    return POOL_BASE + POOL_PER_TERM * size


def _best(training: TrainingSet, min_doc_count: int, count: int) -> np.ndarray:
    """The best candidates, then terms in nearly every note: how often "mg" recurs may tell."""
    best, rest = np.split(_ranked(training, min_doc_count), [count])
    ubiquitous = rest[training.bg_counts[rest] > UBIQUITOUS_SHARE * len(training.rows)]
    return np.append(best, ubiquitous[:UBIQUITOUS_TERMS])


@remembered
def _ranked(training: TrainingSet, min_doc_count: int) -> np.ndarray:
    counts = training.doc_counts, training.class_size, training.bg_counts, len(training.rows)
    ranked = compact_candidates(*counts, min_doc_count)
    return ranked[~np.isin(ranked, training.banned)]


def compact_candidates(
    doc_counts: np.ndarray,
    class_size: int,
    bg_counts: np.ndarray,
    total: int,
    min_doc_count: int = 3,
) -> np.ndarray:
    """The columns that are tied to the class in either direction, by falling evidence.

    A term must be in ``min_doc_count`` notes of the class that it points to.
    """
    columns = np.flatnonzero((bg_counts >= max(min_doc_count, 1)) & (bg_counts < total))
    a, b = doc_counts[columns].astype(np.int64), bg_counts[columns].astype(np.int64)
    backed = np.where(a * total > b * class_size, a, b - a) >= min_doc_count
    columns, a, b = columns[backed], a[backed], b[backed]
    return columns[np.argsort(-g_statistics(a, class_size, b, total), kind="stable")]


def fit_compact(
    inputs: Inputs,
    truth: np.ndarray,
    size: int,
    *,
    keep: Sequence[int] = (),
    clusters: np.ndarray | None = None,
) -> LinearModel:
    """A model of at most ``size`` of the inputs' terms: ``keep`` first, then the rest as chosen.

    The length and the covariates are in the model from the start, and are not counted as terms.
    With ``clusters``, a word that is peculiar to one patient gets little weight.
    """
    weighting = WEIGHTING.averaged(inputs.lengths)
    kept = np.array(list(dict.fromkeys(keep)), np.intp)
    covariates = covariate_blocks(inputs, truth, clusters)
    if not (inputs.counts.shape[1] or covariates) or truth.all() or not truth.any():
        _, intercept = fit_logistic(inputs.counts[:, :0], truth, balanced=False)
        terms = Terms.unscaled(weighting, len(kept))
        return LinearModel(kept, terms, (), np.zeros(len(kept)), intercept)

    pool, scales = choose_pool(inputs, truth, size, kept, clusters)
    given: tuple[Block, ...] = (Length(weighting.average_length), *covariates)
    blocks = Terms.unscaled(weighting, len(pool)), *given
    given_width = sum(block.width for block in given)
    scales = np.append(scales, np.ones(given_width))
    forced = np.append(len(pool) + np.arange(given_width), np.arange(len(kept)))

    inputs, rows = inputs.with_terms(pool), _choosing_rows(truth)
    design = Design.of(blocks, inputs.take(rows))
    targets = softened(design, truth[rows])
    fit = select_forward(design, scales, targets, forced, given_width + size)
    if len(rows) < len(truth):
        fit = replace(fit, values=Design.of(blocks, inputs).take(fit.columns, scales[fit.columns]))
    fit = replace(fit, truth=truth).refit()

    given_weights, term_weights = np.split(fit.weights * scales[fit.columns], [given_width])
    chosen = pool[fit.columns[given_width:]]
    weights = np.append(term_weights, given_weights)
    return LinearModel(
        chosen, Terms.unscaled(weighting, len(chosen)), given, weights, fit.intercept
    )


def choose_pool(
    inputs: Inputs, truth: np.ndarray, size: int, kept: np.ndarray, clusters: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The places of the kept terms and of those with most evidence, and their priors' scales."""
    counts, lengths = inputs.counts, inputs.lengths
    a, b = note_counts(counts, truth)
    repeats = repetition_statistics(counts, lengths, truth, WEIGHTING.averaged(lengths))
    repeats[b <= COMMON_SHARE * len(truth)] = 0
    effects = design_effects(counts, truth, clusters)
    evidence = np.maximum(g_statistics(a, truth.sum(), b, len(truth)), repeats) / effects
    evidence[kept] = np.inf  # The user's choice is not the luckiest of thousands.
    best = np.argsort(-evidence, kind="stable")[: _pool_size(size)]
    pool = np.append(kept, best[len(kept) :])
    scales = prior_scales(a, truth.sum(), b, len(truth), evidence) / np.sqrt(effects)
    return pool, scales[pool]


def _choosing_rows(truth: np.ndarray) -> np.ndarray:
    """The notes that the terms are chosen on: the rarer class, and a sample of very many others.

    As in a case-control study, that shifts only the intercept, and loses little.
    """
    common = truth == (truth.mean() > 0.5)
    share = max(LEAST_CONTROLS, CONTROLS_PER_CASE * (~common).sum()) / common.sum()
    return np.flatnonzero(~common | (np.random.default_rng(0).random(len(truth)) < share))


def softened(design: Design, truth: np.ndarray) -> np.ndarray:
    """Each label, averaged with the risk that a model of the whole pool gives the note.

    Terms chosen against these targets owe less to the luck of single notes. The risk is that of a
    model fitted without the note, as one Newton step with a diagonal Hessian estimates it.
    """
    weights, intercept = fit_logistic(
        design, truth, balanced=False, C=1 / TEACHER_PENALTY, tolerance=ROUGH_TOLERANCE
    )
    scores = design.scores(weights) + intercept
    errors, curvature = derivatives(scores, truth)
    means, spreads = design.moments(curvature)
    without = scores - errors * design.distances(means, 1 / (spreads + TEACHER_PENALTY))
    return (1 - TEACHER_SHARE) * truth + TEACHER_SHARE * sigmoid(without)
