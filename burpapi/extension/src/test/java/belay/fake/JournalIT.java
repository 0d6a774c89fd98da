package belay.fake;

import static belay.fake.Samples.assertPair;
import static belay.fake.Samples.eventually;
import static belay.fake.Samples.pair;
import static belay.fake.Samples.record;
import static belay.fake.Samples.request;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JournalIT extends WithBurp {
    @AfterEach
    void loadAnew() throws IOException {
        reload();
    }

    @Test
    void ofTheToolsOnlyRepeaterIsKept() throws IOException {
        burp().tell(pair("row"));
        burp().tell(pair("other_extension"));
        burp().tell(pair("repeat"));
        WireRecord entry = belay().call("journal").only();
        assertPair(entry);
        assertEquals("1 repeater", entry.text("id") + " " + entry.text("origin"));
        assertTrue(entry.has("time"));
        assertEquals(List.of(), belay().call(record("journal").with("after", 1)).records());
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void sendToBelayWorksInTablesAndEditorsByMenuAndKey(boolean editor, boolean hotKey) throws IOException {
        long id = burp().tell(pair("row").with("quiet", true)).number("id");
        try (Client.Session watch = belay().greet().send(record("watch"))) {
            watch.next();
            burp().tell((editor ? pair("select") : record("select"))
                    .with("id", id)
                    .with("hotkey", hotKey));
            assertTrue(watch.next().has("journal"));
            WireRecord entry = belay().call("journal").only();
            assertPair(entry);
            assertEquals("selection", entry.text("origin"));
            assertFalse(burp().output().contains("event: "));
        }
    }

    @Test
    void withNoBelayWatchingTheEventLogSaysSo() throws Exception {
        burp().tell(pair("row").with("quiet", true));
        burp().tell(request("row").with("quiet", true));
        burp().tell(record("select").with("id", 1).with("id", 2));
        eventually("the event is raised", () -> burp().output().contains("event: No belay is connected"));
        assertEquals(
                List.of(true, false),
                belay().call("journal").records().stream()
                        .map(one -> one.has("response"))
                        .toList());
    }

    @Test
    void anEmptySelectionHasNoMenuItem() throws IOException {
        assertTrue(burp().ask(record("select")).closing().text("text").contains("the menu has no such item"));
    }

    @Test
    void theOldestGoPast32MiB() throws IOException {
        for (int i = 0; i < 40; i++) {
            burp().tell(request("repeat").with("response", new byte[1 << 20]));
        }
        assertEquals(
                IntStream.rangeClosed(10, 40).mapToObj(Integer::toString).toList(),
                belay().call("journal").column("id"));
    }

    @Test
    void anotherProjectSeesNoneOfIt() throws IOException {
        burp().tell(pair("repeat"));
        burp().tell(record("project").with("id", "second"));
        assertEquals("second", belay().hello().text("project"));
        assertEquals(List.of(), belay().call("journal").records());
        burp().tell(pair("repeat"));
        burp().tell(record("project").with("id", "third"));
        burp().tell(pair("repeat"));
        assertEquals(List.of("3"), belay().call("journal").column("id"));
    }

    @Test
    void aFailureToCopyLetsTheTrafficPass() throws IOException {
        burp().tell(record("break").with("call", "HttpResponseReceived.initiatingRequest"));
        burp().tell(pair("repeat"));
        assertTrue(burp().output().contains("error: Failed while copying"));
    }
}
