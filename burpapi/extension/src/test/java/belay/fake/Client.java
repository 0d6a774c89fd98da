package belay.fake;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** belay's side of the protocol, written from PROTOCOL.md. */
record Client(int port, String token) {
    static final byte[] MAGIC = "\0belay-link\0".getBytes(US_ASCII);
    static final int NONCE_BYTES = 32;

    private static final int TIMEOUT_MILLIS = 60_000;

    /** A connection that has been greeted. */
    record Session(Socket socket, DataInputStream in, WireRecord hello) implements Closeable {
        Session send(WireRecord call) throws IOException {
            socket.getOutputStream().write(call.encode());
            return this;
        }

        WireRecord next() throws IOException {
            return WireRecord.read(in);
        }

        Answer answer() throws IOException {
            return Answer.read(in);
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }

    static Client of(String line) {
        Matcher match =
                Pattern.compile("belay://([0-9a-f]{64})@127\\.0\\.0\\.1:(\\d+)").matcher(line);
        assertTrue(match.matches(), "the line has another form");
        return new Client(Integer.parseInt(match.group(2)), match.group(1));
    }

    Socket connect() throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        socket.setTcpNoDelay(true);
        return socket;
    }

    static byte[] nonce() {
        return UUID.randomUUID().toString().replace("-", "").getBytes(US_ASCII);
    }

    byte[] knock(byte[] nonce) {
        return ByteBuffer.allocate(MAGIC.length + 2 * NONCE_BYTES)
                .put(MAGIC)
                .put(nonce)
                .put(proof("knock", nonce))
                .array();
    }

    Session greet() throws IOException {
        Socket socket = connect();
        DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 1 << 16));
        byte[] ours = nonce();
        socket.getOutputStream().write(knock(ours));
        assertEquals(1, in.readInt(), "the version");
        byte[] theirs = in.readNBytes(NONCE_BYTES);
        assertArrayEquals(proof("burp", ours, theirs), in.readNBytes(NONCE_BYTES));
        socket.getOutputStream().write(proof("belay", ours, theirs));
        return new Session(socket, in, WireRecord.read(in));
    }

    WireRecord hello() throws IOException {
        try (Session session = greet()) {
            return session.hello();
        }
    }

    Answer call(String kind) throws IOException {
        return call(new WireRecord(kind));
    }

    Answer call(WireRecord call) throws IOException {
        try (Session session = greet()) {
            return session.send(call).answer();
        }
    }

    byte[] proof(String word, byte[]... nonces) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(HexFormat.of().parseHex(token), "HmacSHA256"));
            mac.update(word.getBytes(US_ASCII));
            Arrays.stream(nonces).forEach(mac::update);
            return mac.doFinal();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
