"""Invented records in each XML format, and a writer of ZIP archives."""

import zipfile

ST66_NAMESPACE = "http://www.wipo.int/standards/XMLSchema/trademarks"
ST96_NAMESPACE = "http://www.wipo.int/standards/XMLSchema/ST96"


def build_st66_record(number="018000001", wording="ZORVAN", extra="", office="EM"):
    return f"""<TradeMark operationCode="Insert">
<RegistrationOfficeCode>{office}</RegistrationOfficeCode>
<ApplicationNumber>{number}</ApplicationNumber>
<WordMarkSpecification>
<MarkVerbalElementText>{wording}</MarkVerbalElementText></WordMarkSpecification>
{extra}</TradeMark>
"""


def build_st66_image(contents):
    return f"<MarkImageDetails><MarkImage>{contents}</MarkImage></MarkImageDetails>"


def build_st66_applicant(name, extra=""):
    return f"""<Applicant>{extra}<ApplicantAddressBook><FormattedNameAddress><Name><FreeFormatName>
<FreeFormatNameDetails><FreeFormatNameLine>{name}</FreeFormatNameLine></FreeFormatNameDetails>
</FreeFormatName></Name></FormattedNameAddress></ApplicantAddressBook></Applicant>"""


def build_st66(*records, trailer=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Transaction xmlns="{ST66_NAMESPACE}"><TradeMarkTransactionBody><TransactionContentDetails>
<TransactionData><TradeMarkDetails>
{"".join(records)}</TradeMarkDetails>{trailer}</TransactionData>
</TransactionContentDetails></TradeMarkTransactionBody></Transaction>
"""


ST66 = build_st66(
    build_st66_record(
        extra=f"""<ApplicationDate>2020-04-09+02:00</ApplicationDate>
<RegistrationNumber>555</RegistrationNumber><RegistrationDate>2020-08-11</RegistrationDate>
<ExpiryDate>2030-04-09</ExpiryDate><MarkCurrentStatusCode>Registered</MarkCurrentStatusCode>
<MarkImageDetails><MarkImage><MarkImageURI>file://018/000/018000001/0001.JPG</MarkImageURI>
<MarkImageCategory><CategoryCodeDetails><CategoryCode>26.04.01</CategoryCode>
<CategoryCode>030101</CategoryCode></CategoryCodeDetails></MarkImageCategory>
</MarkImage></MarkImageDetails>
<GoodsServicesDetails><GoodsServices><ClassDescriptionDetails>
<ClassDescription><ClassNumber>35</ClassNumber>
<GoodsServicesDescription languageCode="de">Werbung</GoodsServicesDescription>
<GoodsServicesDescription languageCode="en">Advertising</GoodsServicesDescription>
</ClassDescription><ClassDescription><ClassNumber>09</ClassNumber>
<GoodsServicesDescription languageCode="fr">Mètres</GoodsServicesDescription>
<GoodsServicesDescription languageCode="it">Metri</GoodsServicesDescription>
</ClassDescription></ClassDescriptionDetails></GoodsServices></GoodsServicesDetails>
<PriorityDetails><Priority><PriorityDate>2020-02-01</PriorityDate></Priority>
<Priority><PriorityDate>2019-12-31</PriorityDate></Priority></PriorityDetails>
<OppositionDetails><TradeMark><ApplicationNumber>7</ApplicationNumber></TradeMark>
</OppositionDetails>
<ApplicantDetails>{build_st66_applicant("Zorvan &amp; Söhne")}
<Applicant><ApplicantAddressBook><FormattedNameAddress><Name><FormattedName>
<FirstName>Ada</FirstName><LastName>Quill</LastName>
</FormattedName></Name></FormattedNameAddress></ApplicantAddressBook></Applicant></ApplicantDetails>
<RepresentativeDetails><FreeFormatNameLine>Agent LLP</FreeFormatNameLine></RepresentativeDetails>"""
    )
)


def build_st96(office, contents):
    return f"""<?xml version="1.0"?>
<t:TrademarkTransaction xmlns:t="{ST96_NAMESPACE}/Trademark" xmlns:c="{ST96_NAMESPACE}/Common">
<t:TransactionData><t:TrademarkBag><t:Trademark>
<c:RegistrationOfficeCode>{office}</c:RegistrationOfficeCode>
{contents}</t:Trademark></t:TrademarkBag></t:TransactionData></t:TrademarkTransaction>
"""


def _build_st96_applicant(name, sequence_number):
    return f"""<t:Applicant c:sequenceNumber="{sequence_number}">
<c:LegalEntityName>CORPORATION</c:LegalEntityName>
<c:Contact><c:Name><c:EntityName>{name}</c:EntityName></c:Name></c:Contact></t:Applicant>"""


ST96_US = build_st96(
    "US",
    f"""<c:ApplicationNumber><c:IPOfficeCode>US</c:IPOfficeCode>
<c:ApplicationNumberText>73000001</c:ApplicationNumberText></c:ApplicationNumber>
<t:ApplicationDate>1977-03-21-05:00</t:ApplicationDate>
<t:MarkCurrentStatusCode>710</t:MarkCurrentStatusCode>
<t:MarkRepresentation><t:MarkVerbalElementText>QUELL</t:MarkVerbalElementText>
<t:MarkImageBag><t:MarkImage><c:FileName>No image available</c:FileName>
<t:NationalDesignCode>03.09.06</t:NationalDesignCode></t:MarkImage></t:MarkImageBag>
</t:MarkRepresentation>
<t:GoodsServicesBag><t:GoodsServices><t:GoodsServicesClassificationBag>
<t:GoodsServicesClassification><t:ClassificationKindCode>Primary</t:ClassificationKindCode>
<t:ClassNumber>044</t:ClassNumber></t:GoodsServicesClassification>
<t:GoodsServicesClassification><t:ClassificationKindCode>Nice</t:ClassificationKindCode>
<t:ClassNumber>008</t:ClassNumber></t:GoodsServicesClassification>
</t:GoodsServicesClassificationBag><t:ClassDescriptionBag><t:ClassDescription>
<t:ClassNumber>044</t:ClassNumber>
<t:GoodsServicesDescriptionText>FILES</t:GoodsServicesDescriptionText>
</t:ClassDescription></t:ClassDescriptionBag></t:GoodsServices></t:GoodsServicesBag>
<t:ApplicantBag>{_build_st96_applicant("Old Inc.", 30)}{_build_st96_applicant("New Inc.", 31)}
</t:ApplicantBag><t:NationalTrademarkInformation>
<t:MarkCurrentStatusExternalDescriptionText>Not maintained. Click here.
</t:MarkCurrentStatusExternalDescriptionText></t:NationalTrademarkInformation>""",
)

ST96_CA = build_st96(
    "CA",
    f"""<c:ApplicationNumber><c:ST13ApplicationNumber>300000200000100</c:ST13ApplicationNumber>
</c:ApplicationNumber><t:MarkCurrentStatusCode>Application filed</t:MarkCurrentStatusCode>
<t:MarkRepresentation>
<t:MarkSignificantVerbalElementText>ÉRABLIX</t:MarkSignificantVerbalElementText>
<t:MarkImageBag><t:MarkImage><c:FileName>2000001.png</c:FileName><c:ViennaClassification>
<c:ViennaCategory>5</c:ViennaCategory><c:ViennaDivision>3</c:ViennaDivision>
<c:ViennaSection>4</c:ViennaSection></c:ViennaClassification></t:MarkImage></t:MarkImageBag>
</t:MarkRepresentation>
<t:GoodsServicesBag><t:GoodsServices><t:ClassDescriptionBag><t:ClassDescription>
<t:ClassNumber>30</t:ClassNumber></t:ClassDescription></t:ClassDescriptionBag></t:GoodsServices>
</t:GoodsServicesBag><t:PriorityBag><t:Priority>
<c:PriorityApplicationFilingDate>2019-05-06</c:PriorityApplicationFilingDate></t:Priority>
</t:PriorityBag>
<t:ApplicantBag>{_build_st96_applicant("A Ltd", 1)}{_build_st96_applicant("B Ltd", 2)}
</t:ApplicantBag>""",
)

USPTO_DAILY = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE trademark-applications-daily [<!ELEMENT case-file ANY>]>
<trademark-applications-daily><action-keys><action-key>TX</action-key><case-file>
<serial-number>87000001</serial-number><registration-number>0000000</registration-number>
<case-file-header><filing-date>20170123</filing-date><registration-date>0</registration-date>
<status-code>645</status-code><mark-identification>VELMOR</mark-identification></case-file-header>
<case-file-statements>
<case-file-statement><type-code>GS0091</type-code><text>Meters</text></case-file-statement>
<case-file-statement><type-code>PM0001</type-code><text>VEL MORE</text></case-file-statement>
</case-file-statements>
<foreign-applications><foreign-application><filing-date>20161101</filing-date>
<foreign-priority-claim-in>T</foreign-priority-claim-in></foreign-application>
<foreign-application><filing-date>20010101</filing-date>
<foreign-priority-claim-in>F</foreign-priority-claim-in></foreign-application>
</foreign-applications>
<classifications><classification><international-code>009</international-code>
<international-code>200</international-code><us-code>021</us-code>
<status-code>6</status-code></classification></classifications><case-file-owners>
<case-file-owner><party-type>10</party-type><party-name>Old LLC</party-name></case-file-owner>
<case-file-owner><party-type>20</party-type><party-name>New LLC</party-name></case-file-owner>
<case-file-owner><party-type>20</party-type><party-name>Joint LLC</party-name></case-file-owner>
</case-file-owners>
<design-searches><design-search><code>260921</code></design-search></design-searches>
</case-file></action-keys></trademark-applications-daily>
"""

MADRID = """<MARKGR INTREGN="900001" INTREGD="20000623" EXPDATE="20300623"><CURRENT>
<HOLGR><NAME><NAMEL>ORVELLE</NAMEL><NAMEL>SA</NAMEL></NAME></HOLGR><IMAGE TEXT="ORVELLE"/>
<BASICGS><GSGR NICCLAI="31"><GSTERMFR>Semences.</GSTERMFR></GSGR></BASICGS></CURRENT></MARKGR>
"""

TIPO_GAZETTE = """<RegContentList><RegContent><CaseNo>109000001</CaseNo>
<Trademark_Name>星嵐</Trademark_Name><Filing_Date>99.12.15</Filing_Date><EDate>121.03.15</EDate>
<RegContentClassification><Class>009</Class></RegContentClassification>
<RegContentOwner><AChinese>星嵐有限公司</AChinese></RegContentOwner></RegContent></RegContentList>
"""

TIPO_OPEN_DATA = """<!DOCTYPE API SYSTEM "absent.dtd"><API><tmarkcontent>
<appl-no>000000009</appl-no><appl-date>1951/02/27</appl-date><tmark-name>月嵐</tmark-name>
<goodsclasses><goodsclass><goodsclass-code>27</goodsclass-code><goods-name>棉紗</goods-name>
</goodsclass></goodsclasses></tmarkcontent></API>
"""


def write_archive(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path
