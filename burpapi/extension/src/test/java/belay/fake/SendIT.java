package belay.fake;

import static belay.fake.Samples.assertFields;
import static belay.fake.Samples.awkward;
import static belay.fake.Samples.eventually;
import static belay.fake.Samples.record;
import static belay.fake.Samples.request;
import static belay.fake.Samples.target;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SendIT extends WithBurp {
    private static final String OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theExactBytesLeaveOnceAndNoRedirectIsFollowed(boolean http2) throws IOException {
        byte[] request = awkward("POST /é HTTP/1.1\r\nHost: other.test");
        byte[] response = awkward("HTTP/1.1 302 Found\r\nLocation: /next");
        try (Site site = Site.answering(() -> response)) {
            WireRecord call = site.send(request).with("http2", http2);
            WireRecord sent = belay().call(call).only();
            assertArrayEquals(new byte[][] {request}, site.requests().toArray());
            assertArrayEquals(request, sent.bytes("request"));
            assertArrayEquals(response, sent.bytes("response"));
            assertFields(call, burp().ask(record("log")).only(), "host", "port", "tls", "request", "http2");
            assertEquals(List.of(), belay().call("journal").records());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"Transfer-Encoding: chunked\r\n\r\n2;x\r\nok\r\n0\r\nA: b\r\n\r\n", "\r\nuntil the close"})
    void aResponseMayEndInAnyWay(String rest) throws IOException {
        String response = "HTTP/1.1 200 OK\r\n" + rest;
        try (Site site = Site.answering(() -> response.getBytes(UTF_8))) {
            assertEquals(response, belay().call(site.send(get("/", "a"))).only().text("response"));
        }
    }

    @Test
    void itSpeaksTls() throws Exception {
        Path store = home().resolve("site.p12");
        String password = UUID.randomUUID().toString();
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=other.test",
                        "-keystore",
                        store.toString(),
                        "-storepass",
                        password)
                .start();
        assertEquals(0, keytool.waitFor());
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(store.toFile(), password.toCharArray()), password.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        try (Site site = Site.on(
                tls.getServerSocketFactory().createServerSocket(0, 1, InetAddress.getLoopbackAddress()),
                () -> OK.getBytes(UTF_8))) {
            assertEquals(
                    OK,
                    belay().call(site.send(get("/", "a")).with("tls", true))
                            .only()
                            .text("response"));
        }
    }

    @Test
    void aFailureHasNoResponseAndIsNotRetried() throws IOException {
        try (Site site = Site.answering(() -> new byte[0])) {
            WireRecord sent = belay().call(site.send(get("/", "a"))).only();
            assertTrue(sent.has("request") && !sent.has("response"));
            assertEquals(1, site.requests().size());
        }
        // The fake turns a name away without looking it up, and gives null as Burp does.
        assertEquals("sent{}", belay().call(request("send")).only().toString());
        assertEquals(2, burp().deeds().size());
    }

    @Test
    void aSendWithoutATargetOrRequestIsRefused() throws IOException {
        refused(target("send"));
        refused(record("send").with("port", 80).with("request", "GET"));
        for (String port : List.of("0", "65536", "4294967376", "http")) {
            assertFalse(refused(record("send")
                            .with("host", "shop.test")
                            .with("port", port)
                            .with("request", "GET"))
                    .contains(port));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSessionRulesChangeIsReported(boolean hidden) throws IOException {
        burp().tell(record("session_rule")
                .with("header", "Cookie")
                .with("value", "jar")
                .with("hidden", hidden));
        try (Site site = Site.answering(() -> OK.getBytes(UTF_8))) {
            WireRecord sent = belay().call(site.send(get("/", "mine"))).only();
            assertArrayEquals(get("/", "jar"), site.requests().get(0));
            assertArrayEquals(get("/", "jar"), sent.bytes("request"));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void sendsThatGetTheSameResponseAreToldApartAmidOtherTraffic(boolean rule) throws Exception {
        burp().tell(record("session_rule")
                .with("header", rule ? "Cookie" : null)
                .with("value", "jar")
                .with("hidden", true));
        CountDownLatch release = new CountDownLatch(1);
        try (Site site = held(release)) {
            List<Client.Session> sends = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                sends.add(belay().greet().send(site.send(get("/" + i, "mine"))));
            }
            eventually("all are in flight", () -> site.requests().size() == sends.size());
            WireRecord target =
                    record("other_extension").with("host", "127.0.0.1").with("port", site.port());
            burp().tell(record(target.kind())
                    .withFrom(target, "host", "port")
                    .with("request", get("/other", "x"))
                    .with("response", OK));
            burp().tell(target.with("request", get("/0", "another response")).with("response", OK + "!"));
            burp().tell(target("other_extension")
                    .with("request", get("/1", "another target"))
                    .with("response", OK));
            release.countDown();
            for (int i = 0; i < sends.size(); i++) {
                try (Client.Session send = sends.get(i)) {
                    assertArrayEquals(
                            get("/" + i, rule ? "jar" : "mine"),
                            send.answer().only().bytes("request"));
                }
            }
        }
    }

    @Test
    void tooManyAtOnceAreBusyAndNotSent() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        try (Site site = held(release)) {
            List<Client.Session> sends = new ArrayList<>();
            for (int i = 0; i < 48; i++) {
                sends.add(belay().greet().send(site.send(get("/", "a"))));
            }
            eventually("all are in flight", () -> site.requests().size() == sends.size());
            assertEquals("busy", belay().call(site.send(get("/", "a"))).reason());
            release.countDown();
            for (Client.Session send : sends) {
                try (send) {
                    assertEquals(OK, send.answer().only().text("response"));
                }
            }
            assertEquals(sends.size(), site.requests().size());
            belay().call("index").done();
        }
    }

    @Test
    void aBrowsersTrafficThroughTheProxyBecomesARow() throws IOException {
        byte[] response = awkward("HTTP/1.1 200 OK");
        try (Site site = Site.answering(() -> response);
                Socket browser = new Socket(
                        InetAddress.getLoopbackAddress(), burp().ready().integer("proxy"))) {
            browser.getOutputStream().write(get("http://localhost:" + site.port() + "/a?b", "c"));
            assertArrayEquals(response, browser.getInputStream().readNBytes(response.length));
            burp().tell("settle");
            WireRecord wanted = record("row")
                    .with("host", "localhost")
                    .with("port", site.port())
                    .with("request", get("/a?b", "c"))
                    .with("response", response);
            assertFields(
                    wanted,
                    belay().call(record("rows").with("id", 1)).only(),
                    "host",
                    "port",
                    "tls",
                    "request",
                    "response");
        }
    }

    private static Site held(CountDownLatch release) throws IOException {
        return Site.answering(() -> {
            release.await();
            return OK.getBytes(UTF_8);
        });
    }

    private static byte[] get(String path, String cookie) {
        return ("GET " + path + " HTTP/1.1\r\nCookie: " + cookie + "\r\nHost: shop.test\r\n\r\n").getBytes(UTF_8);
    }
}
