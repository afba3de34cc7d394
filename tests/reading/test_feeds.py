"""XML job feeds."""

import gzip

import pytest

FEED = """<?xml version="1.0" encoding="{encoding}"?>
<source>
  <publisher>A board</publisher>
  <job>
    <title><![CDATA[Pâtissier]]></title>
    <date><![CDATA[Mon, 02 Mar 2026 09:30:00 GMT]]></date>
    <referencenumber><![CDATA[0042]]></referencenumber>
    <company>Bread &amp; Co</company>
    <state>OH</state>
    <description><![CDATA[<p>Early &amp; warm.</p>]]></description>
    <category>Food</category><category>Retail</category>
    <salary><![CDATA[$21 per hour]]></salary>
    <expirationdate>2026-04-01</expirationdate>
  </job>
  <job>
    <title>Driver</title>
    <referencenumber>43</referencenumber>
    <company><name>Vans</name></company>
    <description><p>Nights</p><ul><li>Own van</li></ul></description>
    <cpc>0.35</cpc>
  </job>
</source>
"""


@pytest.mark.parametrize(
    "content",
    [
        FEED.format(encoding="utf-8").replace("<company><name>Vans</name>", "<company>Vans"),
        b"\n\n" + FEED.format(encoding="ISO-8859-1").encode("latin-1"),
        FEED.format(encoding="utf-16").encode("utf-16"),
        gzip.compress(
            FEED.partition("\n")[2].replace("<source>", '<source xmlns="urn:a">').encode()
        ),
    ],
    ids=range(4),
)
def test_a_feed_is_a_jobs_file(read, content):
    result = read("feed.xml", content)
    baker, driver = result.rows
    fields = ("job_id", "title", "employer", "state", "industry", "description")
    assert [baker[name] for name in fields] == [
        "0042", "Pâtissier", "Bread & Co", "OH", "Food, Retail", "<p>Early &amp; warm.</p>",
    ]  # fmt: skip
    assert (str(baker["posted_at"]), str(baker["closed_at"])) == ("2026-03-02", "2026-04-01")
    assert baker["extras"] == [("salary", "$21 per hour")]
    assert (driver["description"], driver["bid"]) == ("Nights Own van", 0.35)
    assert (result.report.format, result.report.notes) == ("xml", [])


def test_no_entity_is_expanded_and_no_other_file_is_read(read, refusal, write):
    job = "<source><job><id>1</id><title>%s</title></job></source>"
    secret = write("secret.txt", "hunter2").as_uri()
    for entity in ('"many words"', f'SYSTEM "{secret}"'):
        message = refusal("feed.xml", f"<!DOCTYPE source [<!ENTITY a {entity}>]>{job % '&a;'}")
        assert "declares entities" in message and "hunter2" not in message
    outside = write("feed.dtd", '<!ENTITY a "hunter2">').as_uri()
    assert read("feed.xml", f'<!DOCTYPE source SYSTEM "{outside}">{job % "Cook"}')["title"] == [
        "Cook"
    ]
    undefined = read("feed.xml", f'<!DOCTYPE source SYSTEM "{outside}">{job % "&a;"}')
    assert undefined["title"] == ["&a;"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_text_that_was_not_escaped_costs_no_job(read, encoding):
    loose = "<title>R&D caf&eacute;\x0b&amp; bar,<br>< 5 &#8364;</title>"
    feed = FEED.format(encoding=encoding).replace("<title>Driver</title>", loose)
    result = read("feed.xml", feed.encode(encoding))
    assert result["title"] == ["Pâtissier", "R&D café & bar, < 5 €"]
    assert result["description"][0] == "<p>Early &amp; warm.</p>"


def test_other_xml_is_refused_with_its_cause(refusal):
    assert "cut off" in refusal("feed.xml", FEED.format(encoding="utf-8")[:-30])
    assert "without a <job>" in refusal("map.xml", '<?xml version="1.0"?><urlset><url/></urlset>')
