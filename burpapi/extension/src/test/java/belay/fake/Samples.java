package belay.fake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Traffic for the tests, and a way to wait. */
final class Samples {
    private static final long PATIENCE_SECONDS = 60;

    private Samples() {}

    static WireRecord record(String kind) {
        return new WireRecord(kind);
    }

    /** Returns a message whose body has every byte, and characters that a string in Burp would lose. */
    static byte[] awkward(String head) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        IntStream.range(0, 256).forEach(body::write);
        body.writeBytes("ĢčĊ日本".getBytes(UTF_8));
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        message.writeBytes((head + "\r\nContent-Length: " + body.size() + "\r\n\r\n").getBytes(UTF_8));
        message.writeBytes(body.toByteArray());
        return message.toByteArray();
    }

    static WireRecord target(String kind) {
        return record(kind).with("host", "shop.test").with("port", 8443).with("tls", true);
    }

    static WireRecord request(String kind) {
        return target(kind).with("request", awkward("POST /é HTTP/1.1\r\nHost: shop.test"));
    }

    static WireRecord pair(String kind) {
        return request(kind).with("response", awkward("HTTP/1.1 200 OK")).with("notes", "für später");
    }

    static void assertPair(WireRecord got) {
        assertFields(pair(""), got, "host", "port", "tls", "request", "response", "notes");
    }

    static void assertFields(WireRecord wanted, WireRecord got, String... names) {
        for (String name : names) {
            assertArrayEquals(wanted.all(name).toArray(), got.all(name).toArray(), () -> name + " of " + got);
        }
    }

    static void eventually(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!condition.call()) {
            assertTrue(deadline - System.nanoTime() > 0, "waited in vain until " + what);
            Thread.sleep(10);
        }
    }
}
