"""The application behind a case: its particulars, its default search and its hits' particulars."""

from dataclasses import replace
from pathlib import PurePosixPath

from tmviewer.examination import store
from tmviewer.examination.store import Case
from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.register.fields import Field, Particulars
from tmviewer.register.readers.dates import read_dates
from tmviewer.register.values import normalize_number, parse_nice_classes
from tmviewer.runtime.errors import UserError
from tmviewer.search.application_scope import ApplicationScope
from tmviewer.search.request import SearchRequest


def load_application(collection: Collection, case: Case) -> Particulars:
    """Return the particulars stored with `case`, or else those that the register gives it."""
    if case.particulars:
        return case.particulars
    catalogue = collection.get_catalogue(corrected=False)
    records = [] if case.is_external else catalogue.get_particulars(case.query_name, case.sha256)
    # Filings that share an image differ in their dates, so no one of them may limit the search.
    particulars = records[0] if len(records) == 1 else Particulars()
    return particulars._replace(name=case.wording or particulars.name)


def normalize_application(application: Particulars, *, has_image: bool) -> Particulars:
    """Return the typed `application` with canonical classes and dates, or raise `UserError`."""
    store.check_application(application, has_image=has_image)
    try:
        classes = parse_nice_classes(application.nice)
    except ValueError as error:
        raise UserError(f"{Field.NICE.label} “{application.nice}”: {error}.") from error
    return application._replace(
        nice=", ".join(map(str, classes)),
        filed=_parse_typed_date(application.filed),
        priority=_parse_typed_date(application.priority),
    )


def _parse_typed_date(text: str) -> str:
    date = read_dates([text], None).dates.get(text, "")
    if text and not date:
        raise UserError(f"The date “{text}” is invalid or ambiguous. Write it as YYYY-MM-DD.")
    return date


def format_case_title(application: Particulars) -> str:
    return " ".join(filter(None, (application.number, application.name)))


def save_application(collection: Collection, case: Case, application: Particulars) -> None:
    """Store the particulars of `case`. Its title follows them, unless the examiner chose it."""
    previous_title = format_case_title(load_application(collection, case))
    default_titles = previous_title, case.query_name, PurePosixPath(case.query_name).stem
    with collection.work.begin_write():
        store.save_particulars(collection.work, case, application)
        if case.title in default_titles and (title := format_case_title(application)):
            store.edit_case(collection.work, case.id, "title", title)


def get_earliest_date(particulars: Particulars) -> str:
    """Return the earlier of the filing and priority dates, or "" if there is neither."""
    return min(filter(None, (particulars.filed, particulars.priority)), default="")


def build_scope(collection: Collection, case: Case) -> ApplicationScope:
    application = load_application(collection, case)
    row = collection.get_catalogue(corrected=False).find_filing(case.query_name, case.sha256)
    return ApplicationScope(
        "" if case.is_external or row is None else case.query_name,
        application.number,
        get_earliest_date(application),
        tuple(parse_nice_classes(application.nice)),
    )


def build_case_request(collection: Collection, case: Case) -> SearchRequest:
    """Return the search of `case`: its image and wording, with its own settings and scope."""
    return replace(
        store.load_case_request(collection.work, case.id) or SearchRequest(),
        by_image=bool(case.sha256),
        wording=load_application(collection, case).name,
        scope=build_scope(collection, case),
    )


def find_mark_case(collection: Collection, sha256: str, name: str) -> Case | None:
    """Return the case of a mark, also where an inbox and the collection name it differently.

    Applications can share an image, so the image alone does not identify a case.
    """
    if case := store.find_case(collection.work, sha256, name):
        return case
    if not (image_cases := store.find_image_cases(collection.work, sha256)):
        return None
    records = collection.get_catalogue(corrected=False).get_particulars(name, sha256)
    numbers = {normalize_number(record.number) for record in records} - {""}

    def is_same_application(case: Case) -> bool:
        number = normalize_number(case.particulars.number) if case.particulars else ""
        if number and numbers:
            return number in numbers
        return case.is_external and PurePosixPath(case.query_name).name == PurePosixPath(name).name

    cases = list(filter(is_same_application, image_cases))
    return cases[0] if len(cases) == 1 else None


def load_hit_particulars(
    collection: Collection, name: str, sha256: str, catalogue: Catalogue | None = None
) -> list[Particulars]:
    """Return the records of a hit, which is a filing or another application of a batch."""
    if catalogue is None:
        catalogue = collection.get_catalogue(corrected=False)
    if records := catalogue.get_particulars(name, sha256):
        return records
    case = store.find_case(collection.work, sha256, name)
    return [case.particulars] if case and case.particulars and any(case.particulars) else []
