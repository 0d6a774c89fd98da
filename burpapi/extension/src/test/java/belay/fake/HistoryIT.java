package belay.fake;

import static belay.fake.Samples.assertFields;
import static belay.fake.Samples.assertPair;
import static belay.fake.Samples.awkward;
import static belay.fake.Samples.eventually;
import static belay.fake.Samples.pair;
import static belay.fake.Samples.record;
import static belay.fake.Samples.request;
import static belay.fake.Samples.target;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HistoryIT extends WithBurp {
    @Test
    void aRowArrivesWholeAsItWasForwarded() throws IOException {
        long id = burp().tell(pair("row").with("time", 1_700_000_000_123L)).number("id");
        burp().tell("settle");
        WireRecord row =
                belay().call(record("rows").with("id", id).with("id", 999)).only();
        assertPair(row);
        assertEquals(id, row.number("id"));
        assertEquals(1_700_000_000_123L, row.number("time"));
        assertArrayEquals(Messages.unedited(row.bytes("request")), row.bytes("unedited"));
    }

    @Test
    void theIndexGivesNewAndListedRowsWithoutReadingBodies() throws IOException {
        addRows(8);
        burp().tell(record("delete").with("id", 3));
        long reads = burp().tell("stats").number("bodyReads");
        Answer index = belay().call(record("index")
                .with("after", 5)
                .with("id", 3)
                .with("id", 2)
                .with("id", 8));
        assertEquals(List.of("2", "6", "8", "9"), index.column("id"));
        assertEquals(reads, burp().tell("stats").number("bodyReads"));
        assertEquals(
                List.of(),
                belay().call(record("index").with("after", Long.MAX_VALUE)).records());
        assertTrue(refused(record("index").with("after", "soon")).startsWith("after is not a number"));
    }

    @Test
    void rowsComeByIdThoughBurpListsThemOtherwise() throws IOException {
        burp().tell(pair("row"));
        addRows(1);
        burp().tell("settle");
        assertEquals(List.of("1", "2"), belay().call("index").column("id"));
        assertEquals(
                List.of("1", "2"),
                belay().call(record("rows").with("id", 2).with("id", 1).with("id", 2))
                        .column("id"));
    }

    @Test
    void aLateResponseAndNewNotesShow() throws IOException {
        burp().tell(request("row").with("quiet", true));
        assertFalse(belay().call("index").only().has("answered"));
        assertFalse(belay().call(record("rows").with("id", 1)).only().has("response"));
        burp().tell(record("respond").with("id", 1).withFrom(pair(""), "response"));
        burp().tell(record("annotate").with("id", 1).withFrom(pair(""), "notes"));
        burp().tell("settle");
        assertFields(pair("").with("answered", true), belay().call("index").only(), "answered", "notes");
        assertPair(belay().call(record("rows").with("id", 1)).only());
    }

    @Test
    void aPartThatThrowsCostsNothingElseAndIsLoggedOnceWithoutItsMessage() throws IOException {
        addRows(2);
        burp().tell(record("break").with("call", "ProxyHttpRequestResponse.finalRequest"));
        List<WireRecord> rows =
                belay().call(record("rows").with("id", 1).with("id", 2)).records();
        assertEquals(2, rows.size());
        assertFalse(rows.get(1).has("request"));
        assertFields(pair(""), rows.get(1), "host", "response", "notes");
        String output = burp().output();
        assertEquals(
                1, output.lines().filter(line -> line.startsWith("error: ")).count());
        assertFalse(output.contains("quoting traffic"));
    }

    @Test
    void whatBurpThrowsIsNamedByItsClass() throws IOException {
        burp().tell(record("break").with("call", "Proxy.history"));
        Answer answer = belay().call("index");
        assertEquals("thrown", answer.reason());
        assertEquals("java.lang.IllegalStateException", answer.closing().text("text"));
        assertTrue(burp().output().contains("HistoryCalls"));
    }

    @Test
    void socketMessagesComeAsForwardedAndEachSocketIsIntroducedOnce() throws IOException {
        List<WireRecord> sent = List.of(
                message(7, "CLIENT_TO_SERVER", "héllo"),
                message(7, "SERVER_TO_CLIENT", awkward("")),
                message(8, "SERVER_TO_CLIENT", ""),
                message(7, "CLIENT_TO_SERVER", "bye"));
        for (WireRecord message : sent) {
            burp().tell(message);
        }
        burp().tell("settle");
        List<WireRecord> got = belay().call("sockets").records();
        for (int i = 0; i < sent.size(); i++) {
            assertFields(sent.get(i), got.get(i), "socket", "direction", "payload", "time");
        }
        assertEquals(
                List.of(true, false, true, false),
                got.stream().map(one -> one.has("upgrade")).toList());
        assertFields(
                sent.get(3), belay().call(record("sockets").with("after", 3)).only(), "host", "port", "tls", "upgrade");
    }

    @Test
    void eachKindOfNewsHasItsFlag() throws IOException {
        burp().tell(request("row").with("quiet", true));
        String scope = "{\"target\":{\"scope\":{\"include\":[{\"prefix\":\"https://bücher.test\"}]}}}";
        List<Map.Entry<String, WireRecord>> news = List.of(
                Map.entry("history", request("row")),
                Map.entry("history", record("respond").with("id", 1).with("response", "HTTP/1.1 200 OK\r\n\r\n")),
                Map.entry("sockets", message(1, "CLIENT_TO_SERVER", "text")),
                Map.entry("sockets", message(1, "SERVER_TO_CLIENT", awkward(""))),
                Map.entry("journal", pair("repeat")),
                Map.entry("scope", record("scope").with("text", scope)));
        for (Map.Entry<String, WireRecord> one : news) {
            try (Client.Session watch = belay().greet().send(record("watch"))) {
                assertEquals(
                        "changed{history=1 sockets=1 journal=1 scope=1}",
                        watch.next().toString());
                burp().tell(one.getValue());
                assertEquals("changed{" + one.getKey() + "=1}", watch.next().toString());
            }
        }
        assertEquals(scope, belay().call("scope").done().text("text"));
    }

    @Test
    void watchersAreBoundedAndOneThatLeavesIsNoticedWithoutNews() throws Exception {
        List<Client.Session> watches = new ArrayList<>();
        WireRecord first;
        do {
            watches.add(belay().greet().send(record("watch")));
            first = watches.get(watches.size() - 1).next();
        } while ("changed".equals(first.kind()) && watches.size() < 100);
        assertEquals("busy", first.text("reason"));
        belay().call("index").done();
        watches.get(0).close();
        eventually("its place is free", () -> {
            try (Client.Session watch = belay().greet().send(record("watch"))) {
                return "changed".equals(watch.next().kind());
            }
        });
        for (Client.Session watch : watches) {
            watch.close();
        }
    }

    @Test
    void anIdleLinkAsksBurpNothing() throws IOException {
        try (Client.Session watch = belay().greet().send(record("watch"))) {
            watch.next();
            long calls = burp().tell("stats").number("calls");
            watch.socket().setSoTimeout(1000);
            assertThrows(SocketTimeoutException.class, watch::next);
            assertEquals(calls, burp().tell("stats").number("calls"));
        }
    }

    @Test
    void clientsThatStallHoldUpNeitherTheProxyNorOthers() throws IOException {
        WireRecord rows = record("rows");
        for (int i = 0; i < 150; i++) {
            rows.with(
                    "id",
                    burp().tell(request("row")
                                    .with("response", new byte[1 << 20])
                                    .with("quiet", true))
                            .number("id"));
        }
        try (Client.Session reader = belay().greet().send(rows);
                Client.Session watch = belay().greet().send(record("watch"))) {
            assertEquals("row", reader.next().kind());
            watch.next();
            for (int i = 0; i < 500; i++) {
                burp().tell(pair("row"));
            }
            burp().tell("settle");
            assertEquals(650, belay().call("index").records().size());
            assertTrue(burp().tell("stats").number("heap") < 30 << 20, "the unread rows are held in memory");
        }
    }

    private void addRows(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            burp().tell(pair("row").with("quiet", true));
        }
    }

    private static WireRecord message(int socket, String direction, Object payload) {
        return target("socket")
                .with("socket", socket)
                .with("direction", direction)
                .with("payload", payload)
                .with("time", 1234)
                .with("upgrade", "GET /" + socket + " HTTP/1.1\r\n\r\n");
    }
}
