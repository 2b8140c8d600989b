"""The format-independent content of the applicant's report and of the audit log."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tmviewer.decomposition.vienna import VIENNA_DESCRIPTIONS, suggest_codes
from tmviewer.examination.application import (
    build_case_request,
    load_application,
    load_hit_particulars,
)
from tmviewer.examination.decision_store import Decision, Verdict, list_decisions
from tmviewer.examination.report_scope import filter_reported_searches
from tmviewer.examination.risk import HitLabel, HitLabeller
from tmviewer.examination.search_log import (
    SearchRecord,
    add_attribution,
    find_main_search,
    load_searches,
)
from tmviewer.examination.store import Case
from tmviewer.imaging.picture import Picture
from tmviewer.index.collection import Collection
from tmviewer.index.image_store import UnknownMarkError
from tmviewer.register.classification import Classifications, load_classifications
from tmviewer.register.fields import Particulars
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.search.bands import MIN_POSSIBLE_SCORE
from tmviewer.search.code_suggestions import CodeSuggestions, suggest_depicted_codes
from tmviewer.search.combination import DEFAULT_MEASURE
from tmviewer.search.explanation import ExplanationSummary, explain_filing
from tmviewer.search.query import QueryImage, load_mark_query
from tmviewer.search.request import SearchRequest
from tmviewer.search.words_only import get_words_only_warning

DEFAULT_HIT_COUNT = 10
LETTERHEAD_SETTING = "letterhead"
DEFAULT_LETTERHEAD = "Trademark examination"
NO_CONFLICT_CONCLUSION = "No conflicting mark found."


@dataclass(frozen=True)
class Finding:
    """A cited or dismissed filing, or a top hit."""

    decision: Decision
    search_number: int | None
    """The 1-based number of the search that found it, unless that was removed."""
    rank: int | None
    particulars: list[Particulars]
    labels: list[HitLabel]
    picture: Picture | None = None
    explanation: ExplanationSummary | None = None
    computed_reason: str = ""
    """All that the measures find, differences included, or why they cannot compare the marks."""

    @property
    def wording(self) -> str:
        return self.decision.wording or next((record.name for record in self.particulars), "")

    @property
    def heading(self) -> str:
        numbers = ", ".join(filter(None, (record.number for record in self.particulars)))
        return f"{numbers or self.decision.number or self.decision.name} {self.wording}".strip()

    @property
    def reason(self) -> str:
        """The examiner's reason, or else what the marks share. It never contradicts a citation."""
        return self.decision.note or (self.explanation.resemblance if self.explanation else "")


@dataclass(frozen=True)
class Report:
    title: str
    letterhead: str
    collection_name: str
    query_name: str
    image: QueryImage | None
    application: Particulars
    case: Case | None
    """Its private note is empty unless private notes were requested."""
    searches: list[SearchRecord]
    is_reviewed: bool
    """If False, `findings` are the top hits and not citations."""
    findings: list[Finding]
    dismissals: list[Finding]
    caution: str
    classifications: Classifications
    depicted_codes: list[CodeSuggestions]
    author: str
    time: str

    @property
    def conclusion(self) -> str:
        if self.case and self.case.conclusion:
            return self.case.conclusion
        if self.is_reviewed:
            if (count := len(self.findings)) == 0:
                return NO_CONFLICT_CONCLUSION
            marks = "1 conflicting mark is" if count == 1 else f"{count} conflicting marks are"
            return f"{marks} cited against this application."
        search = find_main_search(self.searches)
        if search and all(hit.score < MIN_POSSIBLE_SCORE for hit in search.hits):
            return f"{NO_CONFLICT_CONCLUSION} An examiner has not yet reviewed the search."
        return "An examiner has not yet reviewed the search. Its top hits follow."

    @property
    def suggested_codes(self) -> str:
        codes = suggest_codes(self.image.decomposition) if self.image else []
        return "\n".join(f"{code} {VIENNA_DESCRIPTIONS[code]}" for code in codes)


def compile_report(
    collection: Collection,
    query: QueryImage | str,
    case: Case | None,
    displayed_search: SearchRecord | None,
    job: Job,
    *,
    top: int = DEFAULT_HIT_COUNT,
    private_notes: bool = False,
) -> Report:
    """Report the case's decisions, else the `top` hits of `displayed_search` or its main search.

    `query` is the application's image, or its wording if it has none.
    """
    image = query if isinstance(query, QueryImage) else None
    query_name = case.query_name if case else query.name if isinstance(query, QueryImage) else query
    application = _get_application(collection, query, case)
    log, source = _select_searches(collection, case, displayed_search)
    decisions = list_decisions(collection.work, case.id) if case else []
    is_reviewed = bool(decisions or (case and case.done))
    if source and not is_reviewed:
        log += [] if source in log else [add_attribution(collection.work, source)]
        search_id = log[log.index(source)].id
        # Without a case, the search had no scope that excluded the query's own filing.
        own_filing = None if case else (query_name, image.sha256 if image else "")
        hits = [hit for hit in source.hits if (hit.name, hit.sha256) != own_filing]
        decisions = [Decision(h.name, h.sha256, h.score, search_id) for h in hits[:top]]
    if not private_notes:
        decisions = [replace(decision, private_note="") for decision in decisions]
        case = case and replace(case, private_note="")
    own_request = build_case_request(collection, case) if case else None
    labeller = HitLabeller(collection, application)
    findings: dict[Verdict, list[Finding]] = {verdict: [] for verdict in Verdict}
    for index, decision in enumerate(decisions):
        job.report_progress("Writing the report", index, len(decisions))
        finding = _locate_decision(collection, labeller, log, decision)
        if decision.verdict is Verdict.CITED:
            request = log[finding.search_number - 1].request if finding.search_number else None
            finding = _explain_finding(collection, image, request, own_request, finding)
        findings[decision.verdict].append(finding)
    return Report(
        case.title if case else PurePosixPath(query_name).stem if image else query_name,
        collection.work.get_setting(LETTERHEAD_SETTING) or DEFAULT_LETTERHEAD,
        collection.directory.name,
        query_name,
        image,
        application,
        case,
        log,
        is_reviewed,
        findings[Verdict.CITED],
        findings[Verdict.DISMISSED],
        _get_caution(collection, image, log),
        load_classifications(collection.work),
        suggest_depicted_codes(collection, image.whole_mark, image.sha256, job) if image else [],
        *collection.work.get_attribution(),
    )


def suggest_reason(
    collection: Collection, image: QueryImage | None, case: Case, citation: Decision
) -> str:
    """Return the reason that the report of `case` prints for `citation` if it has no note."""
    requests = {search.id: search.request for search in load_searches(collection.work, case.id)}
    finding = Finding(replace(citation, note=""), None, None, [], [])
    request, own_request = requests.get(citation.search_id), build_case_request(collection, case)
    return _explain_finding(collection, image, request, own_request, finding).reason


def _get_application(
    collection: Collection, query: QueryImage | str, case: Case | None
) -> Particulars:
    if case:
        return load_application(collection, case)
    if isinstance(query, str):
        return Particulars(name=query)
    records = collection.get_catalogue().get_particulars(query.name, query.sha256)
    return next(iter(records), Particulars())


def _select_searches(
    collection: Collection, case: Case | None, displayed_search: SearchRecord | None
) -> tuple[list[SearchRecord], SearchRecord | None]:
    """Return the searches that were made for the application, and the one with its top hits."""
    if case is None:
        return [], displayed_search
    log = load_searches(collection.work, case.id)
    # The logged copy of `displayed_search` has the examiner's choice whether to report it.
    displayed = [next((s for s in log[::-1] if s == displayed_search), displayed_search)]
    log = filter_reported_searches(collection, case, log)
    candidates = [
        *filter_reported_searches(collection, case, list(filter(None, displayed))),
        find_main_search(log),
        *log[::-1],
    ]
    return log, next(
        (s for s in candidates if s and not (s.request.batch_directory or s.request.explored_hit)),
        None,
    )


def _get_caution(collection: Collection, image: QueryImage | None, log: list[SearchRecord]) -> str:
    """Return the words-only warning, unless one of the searches in `log` compared the words."""
    requests = [search.request for search in log if search.request.by_image] or [SearchRequest()]
    warnings = [get_words_only_warning(collection, request, image) for request in requests]
    return warnings[0] if all(warnings) else ""


def _locate_decision(
    collection: Collection, labeller: HitLabeller, log: list[SearchRecord], decision: Decision
) -> Finding:
    particulars = load_hit_particulars(collection, decision.name, decision.sha256)
    finding = Finding(decision, None, None, particulars, labeller.label_records(particulars))
    for number, search in enumerate(log, 1):
        if search.id == decision.search_id:
            names = [hit.name for hit in search.hits]
            rank = names.index(decision.name) + 1 if decision.name in names else None
            return replace(finding, search_number=number, rank=rank)
    return finding


def _explain_finding(
    collection: Collection,
    image: QueryImage | None,
    request: SearchRequest | None,
    own_request: SearchRequest | None,
    finding: Finding,
) -> Finding:
    """Compare the application with the mark that `request` found, whatever its query was."""
    decision = finding.decision
    try:
        picture = collection.load_picture(decision.sha256) if decision.sha256 else None
    except UnknownMarkError:
        picture = None
    finding = replace(finding, picture=picture)
    if request and request.batch_directory:
        reason = "Another application that was examined with this one."
        return replace(finding, computed_reason=reason)
    if not (request and request.is_similarity_search) or request.explored_hit:
        if own_request is None:
            return replace(finding, computed_reason=f"Found by: {request and request.subject}.")
        request = replace(
            own_request, settings=replace(own_request.settings, measure=DEFAULT_MEASURE)
        )
    if image and image.corrected and not request.settings.corrections:
        image = load_mark_query(collection, image.sha256, image.name, corrected=False)
    try:
        part = image.with_part(request.part) if image and request.by_image else None
        explanation = explain_filing(collection, part, request, decision.name, decision.sha256)
    except UserError as error:
        return replace(finding, computed_reason=f"The marks can no longer be compared: {error}.")
    return replace(finding, explanation=explanation, computed_reason=explanation.sentence)
