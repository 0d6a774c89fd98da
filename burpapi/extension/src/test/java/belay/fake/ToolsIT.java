package belay.fake;

import static belay.fake.Samples.assertFields;
import static belay.fake.Samples.assertPair;
import static belay.fake.Samples.awkward;
import static belay.fake.Samples.pair;
import static belay.fake.Samples.record;
import static belay.fake.Samples.request;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ToolsIT extends WithBurp {
    @ParameterizedTest
    @ValueSource(strings = {"Größe", ""})
    void repeaterAndIntruderGetTheBytes(String name) throws IOException {
        WireRecord repeater = request("repeater").with("name", name.isEmpty() ? null : name);
        assertFields(repeater, deedOf(repeater), "host", "port", "tls", "request", "name");
        WireRecord intruder = request("intruder")
                .withFrom(repeater, "name")
                .with("start", 0)
                .with("end", 4)
                .with("start", 6)
                .with("end", 6);
        assertFields(intruder, deedOf(intruder), "host", "port", "tls", "request", "name", "start", "end");
    }

    @Test
    void impossiblePositionsAreRefused() throws IOException {
        refused(request("intruder").with("start", 1));
        refused(request("intruder").with("start", -1).with("end", 1));
        refused(request("intruder").with("start", 2).with("end", 1));
        refused(request("intruder").with("start", 0).with("end", request("").bytes("request").length + 1));
        refused(request("intruder")
                .with("start", 3)
                .with("end", 6)
                .with("start", 1)
                .with("end", 4));
    }

    @Test
    void comparerGetsEachItem() throws IOException {
        WireRecord call = record("comparer").with("item", awkward("a")).with("item", "");
        assertFields(call, deedOf(call), "item");
        refused(record("comparer"));
    }

    @Test
    void organizerIsReadFromAnOffset() throws IOException {
        burp().tell(request("organize"));
        burp().tell(pair("organize"));
        WireRecord item = belay().call(record("organizer").with("offset", 1)).only();
        assertPair(item);
        assertEquals("2 NEW", item.text("id") + " " + item.text("status"));
        assertEquals(
                List.of(), belay().call(record("organizer").with("offset", 9)).records());
        refused(record("organizer").with("offset", -1));
    }

    @Test
    void issuesAreFiledAndReadWithTheirEvidence() throws IOException {
        WireRecord call = issue(pair("file_issue"), "HIGH")
                .with("detail", "<b>é</b>")
                .with("remediation", "r")
                .with("background", "b")
                .with("remediationBackground", "rb")
                .with("typicalSeverity", "LOW");
        assertFields(
                call,
                deedOf(call),
                "name",
                "detail",
                "remediation",
                "background",
                "remediationBackground",
                "url",
                "severity",
                "typicalSeverity",
                "confidence",
                "host",
                "port",
                "tls",
                "request",
                "response");
        assertFalse(deedOf(issue(record("file_issue"), "LOW")).has("request"));
        burp().tell(issue(pair("issue"), "MEDIUM"));

        List<WireRecord> listed = belay().call("issues").records();
        assertEquals(
                List.of("issue", "evidence", "issue", "issue", "evidence"),
                listed.stream().map(WireRecord::kind).toList());
        assertFields(call, listed.get(0), "name", "severity", "confidence", "url", "detail", "remediation");
        assertPair(listed.get(4));

        String text = refused(issue(record("file_issue"), "DIRE"));
        assertTrue(text.contains("HIGH") && !text.contains("DIRE"), text);
    }

    @Test
    void collaboratorIsPolledByKeyAfterAReload() throws IOException {
        WireRecord payload = belay().call(record("collaborator_payload").with("customData", "tag1"))
                .only();
        burp().tell(record("interact").withFrom(payload, "host").with("conversation", "HELO"));
        reload();
        List<WireRecord> got = belay().call(
                        record("collaborator_poll").with("key", "lost").withFrom(payload, "key"))
                .records();
        assertEquals("skipped", got.get(0).kind());
        assertEquals(
                List.of("", "DNS", "HTTP", "SMTP"),
                got.stream().map(one -> one.text("type")).toList());
        assertTrue(payload.text("host").startsWith(got.get(1).text("id") + "."));
        assertEquals(
                "tag1 127.0.0.1",
                got.get(1).text("customData") + " " + got.get(1).text("client"));
        assertTrue(got.get(1).has("query")
                && got.get(1).has("time")
                && got.get(2).has("request")
                && got.get(2).has("response"));
        assertEquals("HELO", got.get(3).text("conversation"));

        burp().deeds();
        WireRecord bare = record("collaborator_payload").with("option", "WITHOUT_SERVER_LOCATION");
        assertFields(bare, deedOf(bare), "option", "customData");
        refused(record("collaborator_payload").with("option", "LOUD"));
        refused(record("collaborator_payload").with("customData", "not alphanumeric"));
    }

    @Test
    void anAuditIsStartedFollowedReportedAndDeleted() throws IOException {
        WireRecord audit = request("audit")
                .with("request", "GET / HTTP/1.1\r\n\r\n")
                .with("configuration", "LEGACY_ACTIVE_AUDIT_CHECKS");
        String task = belay().call(audit).done().text("text");
        assertFields(audit, burp().ask(record("log")).only(), "configuration", "host", "port", "tls", "request");
        WireRecord status =
                belay().call(record("task_status").with("task", task)).only();
        assertEquals(
                "2 0 Auditing", status.text("requests") + " " + status.text("errors") + " " + status.text("message"));
        assertEquals(
                status.text("issues"),
                deedOf(report("audit.xml").with("task", task)).text("issues"));
        deedOf(record("task_delete").with("task", task));
        refused(record("task_status").with("task", task));
        refused(request("audit").with("configuration", "ALL"));
        refused(record("audit").with("request", "GET").withFrom(audit, "configuration"));
    }

    @Test
    void aCrawlHasNeitherMessageNorIssues() throws IOException {
        WireRecord crawl = record("crawl").with("url", "https://shop.test/").with("url", "https://shop.test/b");
        String task = belay().call(crawl).done().text("text");
        assertFields(crawl, burp().ask(record("log")).only(), "url");
        assertEquals(
                "status{requests=2 errors=0}",
                belay().call(record("task_status").with("task", task)).only().toString());
        refused(report("crawl.xml").with("task", task));
        refused(record("crawl"));
    }

    @Test
    void aReportIsANewFileInsideTheHomeFolder() throws IOException {
        Path outside = Files.createDirectory(home().resolveSibling("home-other"));
        Files.createSymbolicLink(home().resolve("out"), outside);
        Files.createSymbolicLink(home().resolve("dangling"), outside.resolve("r"));
        for (String path : List.of(
                outside + "/r",
                "../r",
                home() + "/../home-other/r",
                "out/r",
                "out/../r",
                "dangling",
                "..",
                "/",
                "missing/r",
                "a\0b",
                "project")) {
            refused(report(path));
        }
        for (String path : List.of(home() + "/r1", "r2", "~/r3", "belay/../r4")) {
            Path written = home().toRealPath().resolve(path.substring(path.length() - 2));
            assertEquals(written.toString(), deedOf(report(path)).text("path"));
            assertTrue(Files.readString(written).startsWith("XML"));
        }
    }

    @Test
    void burpsAiAnswersOnlyWhenItIsOn() throws IOException {
        assertEquals(
                "You said: 日本",
                belay().call(record("ai").with("text", "日本")).done().text("text"));
        burp().deeds();
        burp().tell("ai");
        assertFalse(belay().hello().has("ai"));
        assertTrue(refused(record("ai").with("text", "hi")).contains("Use AI"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void switchesAndOptionsAreSet(boolean flag) throws IOException {
        assertEquals(flag, deedOf(record("intercept").with("on", flag)).has("on"));
        assertEquals(flag, deedOf(record("task_engine").with("on", flag)).has("on"));
        WireRecord options = record("options_set").with("user", flag).with("text", "{\"é\":" + flag + "}");
        assertFields(options, deedOf(options), "user", "text");
        assertFields(
                options, belay().call(record("options_get").with("user", flag)).done(), "text");
        refused(record("options_set").with("user", flag));
    }

    @Test
    void theFocusedEditorIsReadAndWrittenAsBytes() throws IOException {
        refused(record("editor_get"));
        burp().tell(record("editor").with("text", awkward("old")));
        assertArrayEquals(awkward("old"), belay().call("editor_get").done().bytes("text"));
        WireRecord set = record("editor_set").with("text", awkward("new"));
        assertFields(set, deedOf(set), "text");

        burp().tell(record("editor").with("text", "response").with("readOnly", true));
        assertTrue(refused(set).contains("read-only"));
        burp().tell(record("editor").with("text", "another window's").with("outside", true));
        refused(record("editor_get"));
        refused(set);
    }

    @Test
    void communityRefusesWhatNeedsProfessional(@TempDir Path folder) throws IOException {
        try (RunningBurp community = RunningBurp.start(folder, "project", "community")) {
            Client client = community.client();
            assertFalse(client.hello().has("professional") || client.hello().has("ai"));
            for (String call : List.of(
                    "issues",
                    "collaborator_payload",
                    "collaborator_poll",
                    "audit",
                    "crawl",
                    "task_status",
                    "task_delete",
                    "report",
                    "ai")) {
                assertEquals("professional", client.call(call).reason(), call);
            }
            client.call(issue(record("file_issue"), "LOW")).done();
        }
        burp().tell(record("break").with("call", "SiteMap.issues"));
        assertEquals("thrown", belay().call("issues").reason());
    }

    private static WireRecord issue(WireRecord start, String severity) {
        return start.with("name", "Stored XSS")
                .with("url", "https://shop.test/")
                .with("severity", severity)
                .with("confidence", "FIRM");
    }

    private static WireRecord report(String path) {
        return record("report").with("format", "XML").with("path", path);
    }
}
