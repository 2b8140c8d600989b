"""The element paths of each supported XML format.

Paths are XPath expressions, relative to the record, over element names without their namespaces.
Where a field has several, the first that selects any text applies.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from tmviewer.register.fields import Field

type Paths = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class XmlFormat:
    name: str
    fields: Mapping[Field, Paths]
    owners: Paths
    """The elements of the present and past owners."""
    office: str = ""
    """The office's WIPO ST.3 code, for records that do not state one."""
    roc_years: bool = False
    """Whether short years are those of the Republic of China."""


# These paths apply to every format.
OFFICE: Paths = ("RegistrationOfficeCode",)
STATUS_TEXT: Paths = (
    "*/MarkCurrentStatusExternalDescriptionText",
    "*/MarkCurrentStatusInternalDescriptionText",
)
OPERATION: Paths = ("@*[local-name() = 'operationCode' or local-name() = 'operationCategory']",)
EMBEDDED_IMAGES: Paths = ("MarkImageDetails/MarkImage/MarkImageBinary",)
OWNER_KEYS: Paths = ("ApplicantDetails/ApplicantKey/Identifier",)

# These are relative to an owner's element.
OWNER_IDENTIFIER: Paths = ("ApplicantIdentifier",)
OWNER_NAME: Paths = (
    ".//FreeFormatNameLine",
    ".//Name/EntityName",
    ".//OrganizationStandardName",
    ".//FormattedName/OrganizationName | .//Name/OrganizationName[not(*)]",
    ".//PersonFullName",
    ".//FirstName | .//MiddleName | .//LastName",
    "party-name",
    "NAME/NAMEL",
    "AChinese | AEnglish",
    "chinese-name | english-name | japanese-name",
)
# The USPTO's party type, which increases with every change of ownership. It starts at 10, and so
# differs from the sequence numbers with which other offices count joint owners.
OWNER_RANK: Paths = ("party-type | */PartyTypeCode", "@*[local-name() = 'sequenceNumber']")
MIN_OWNER_RANK = 10

_IS_US = "ancestor::*/RegistrationOfficeCode = 'US'"
_ST66_CATEGORY = "MarkImageDetails/MarkImage/MarkImageCategory"
_ST66_GOODS = "GoodsServicesDetails/GoodsServices"
_ST96_GOODS = "GoodsServicesBag/GoodsServices"
_IS_NICE = "not(ClassificationKindCode) or contains('Nice NICE nice', ClassificationKindCode)"
_IS_VIENNA = f"contains(CategoryKind, 'ienna') or not(normalize-space(CategoryKind) or {_IS_US})"
_WIPO_DATES: dict[Field, Paths] = {
    Field.FILED: ("ApplicationDate", "ApplicationDateTime"),
    Field.REGISTERED: ("RegistrationDate", "InternationalRegistrationDate"),
    Field.EXPIRES: ("ExpiryDate",),
}

_ST66 = XmlFormat(
    "WIPO ST.66",
    {
        **_WIPO_DATES,
        Field.FILE: (
            "MarkImageDetails/MarkImage/MarkImageFilename",
            "MarkImageDetails/MarkImage/MarkImageURI",
        ),
        Field.NUMBER: ("ApplicationNumber", "RegistrationNumber"),
        Field.NAME: (
            "WordMarkSpecification/MarkVerbalElementText",
            "WordMarkSpecification/MarkSignificantVerbalElement",
        ),
        Field.STATUS: ("MarkCurrentStatusCode",),
        Field.PRIORITY: ("PriorityDetails/Priority/PriorityDate",),
        Field.NICE: (f"{_ST66_GOODS}[{_IS_NICE}]//ClassNumber",),
        Field.GOODS: (f"{_ST66_GOODS}//GoodsServicesDescription",),
        Field.VIENNA: (f"{_ST66_CATEGORY}[{_IS_VIENNA}]//CategoryCode",),
        Field.US_CODES: (
            f"{_ST66_CATEGORY}[{_IS_US} and not({_IS_VIENNA})]//CategoryCode",
            "TradeMarkExt//*[self::NationalDesignCode or self::DesignSearchCode][not(*)]",
        ),
    },
    owners=("HolderDetails/Holder", "ApplicantDetails/Applicant"),
)

_ST96 = XmlFormat(
    "WIPO ST.96",
    {
        **_WIPO_DATES,
        Field.FILE: (
            "MarkRepresentation//MarkImage/FileName",
            "MarkRepresentation//MarkImage//*[self::FileName or self::ImageFileName]",
        ),
        Field.NUMBER: (
            "ApplicationNumber/ApplicationNumberText",
            "ApplicationNumber/ST13ApplicationNumber",
            "RegistrationNumber",
            "InternationalRegistrationNumber | InternationalMarkIdentifier",
        ),
        Field.NAME: (
            "MarkRepresentation//MarkVerbalElementText",
            "MarkRepresentation//MarkSignificantVerbalElementText",
        ),
        Field.STATUS: ("MarkCurrentStatusCode",),
        Field.PRIORITY: ("PriorityBag/Priority/PriorityApplicationFilingDate",),
        # The class of a description can be a national one, so it is only the fallback.
        Field.NICE: (
            f"GoodsServicesBag//GoodsServicesClassification[{_IS_NICE}]/ClassNumber",
            f"{_ST96_GOODS}[{_IS_NICE}]//ClassDescription/ClassNumber",
        ),
        Field.GOODS: (
            f"{_ST96_GOODS}//GoodsServicesDescriptionText",
            f"{_ST96_GOODS}//ClassificationTermText",
        ),
        Field.VIENNA: ("MarkRepresentation//ViennaClassification",),
        Field.US_CODES: ("MarkRepresentation//NationalDesignCode",),
    },
    owners=("HolderBag/Holder", "ApplicantBag/Applicant"),
)

_USPTO_DAILY = XmlFormat(
    "USPTO daily XML",
    {
        Field.NUMBER: ("serial-number",),
        Field.NAME: ("case-file-header/mark-identification",),
        Field.STATUS: ("case-file-header/status-code",),
        Field.FILED: ("case-file-header/filing-date",),
        Field.PRIORITY: (
            "foreign-applications/*[foreign-priority-claim-in = 'T']/filing-date"
            " | international-registration[priority-claimed-in = 'T']/priority-claimed-date",
        ),
        Field.REGISTERED: ("case-file-header/registration-date",),
        Field.NICE: ("classifications/classification/international-code",),
        Field.GOODS: (
            "case-file-statements/*[starts-with(normalize-space(type-code), 'GS')]/text",
        ),
        Field.US_CODES: ("design-searches/design-search/code",),
    },
    owners=("case-file-owners/case-file-owner",),
    office="US",
)

_MADRID = XmlFormat(
    "WIPO Madrid (ROMARIN)",
    {
        Field.NUMBER: ("@INTREGN",),
        Field.NAME: ("CURRENT/IMAGE/@TEXT",),
        # An international registration has effect from its date, like a filing.
        Field.FILED: ("@INTREGD",),
        Field.PRIORITY: ("CURRENT/PRIGR/PRIAPPD",),
        Field.REGISTERED: ("@INTREGD",),
        Field.EXPIRES: ("@EXPDATE",),
        Field.NICE: ("CURRENT/BASICGS/GSGR/@NICCLAI",),
        Field.GOODS: tuple(f"CURRENT/BASICGS/GSGR/GSTERM{code}" for code in ("EN", "FR", "ES")),
        Field.VIENNA: ("CURRENT/VIENNAGR/VIECLA3", "CURRENT/VIENNAGR/VIECLAI"),
    },
    owners=("CURRENT/HOLGR",),
    office="WO",
)

_TIPO_GAZETTE = XmlFormat(
    "TIPO gazette index",
    {
        Field.NUMBER: ("CaseNo",),
        Field.NAME: ("Trademark_Name",),
        Field.FILED: ("Filing_Date",),
        Field.REGISTERED: ("SDate",),
        Field.EXPIRES: ("EDate",),
        Field.NICE: ("RegContentClassification/Class",),
    },
    owners=("RegContentOwner",),
    office="TW",
    roc_years=True,
)

_TIPO_OPEN_DATA = XmlFormat(
    "TIPO open data",
    {
        Field.FILE: ("tmark-image-url/*[starts-with(name(), 'image-data')]",),
        Field.NUMBER: ("appl-no",),
        Field.NAME: ("tmark-name",),
        Field.FILED: ("appl-date",),
        Field.REGISTERED: ("reg-date",),
        Field.EXPIRES: ("deadline",),
        # Applications before 1995 can be in Taiwan's former classes, whose numbers overlap Nice's.
        Field.NICE: ("self::*[substring(appl-date, 1, 4) >= 1995]/goodsclasses/*/goodsclass-code",),
        Field.GOODS: ("goodsclasses/goodsclass/goods-name",),
    },
    owners=("parties/applicants/applicant | parties/holders/holder",),
    office="TW",
    roc_years=True,
)

FORMATS_BY_RECORD_NAME = {
    "TradeMark": _ST66,
    "Trademark": _ST96,
    "case-file": _USPTO_DAILY,
    "MARKGR": _MADRID,
    "RegContent": _TIPO_GAZETTE,
    "tmarkcontent": _TIPO_OPEN_DATA,
}
