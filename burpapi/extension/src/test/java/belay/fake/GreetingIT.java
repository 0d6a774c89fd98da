package belay.fake;

import static belay.fake.Samples.record;
import static belay.fake.Samples.request;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GreetingIT extends WithBurp {
    @Test
    void helloNamesBurpAndTheProject() throws IOException {
        WireRecord hello = belay().hello();
        assertEquals(burp().ready().text("project"), hello.text("project"));
        for (String name : List.of("instance", "projectName", "professional", "ai", "burp", "java", "system")) {
            assertTrue(hello.has(name), name);
        }
    }

    @Test
    void aBrowserOrAWrongTokenHearsNothing() throws IOException {
        Client wrong = new Client(belay().port(), "ab".repeat(32));
        for (byte[] words : List.of("GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII), wrong.knock(Client.nonce()))) {
            try (Socket socket = belay().connect()) {
                socket.getOutputStream().write(words);
                assertEquals(0, heard(socket));
            }
        }
    }

    @Test
    void aReplayedGreetingGetsNoHelloAndDoesNothing() throws IOException {
        byte[] nonce = Client.nonce();
        byte[] lastProof;
        try (Socket first = belay().connect()) {
            first.getOutputStream().write(belay().knock(nonce));
            byte[] reply = first.getInputStream().readNBytes(68);
            lastProof = belay().proof("belay", nonce, Arrays.copyOfRange(reply, 4, 36));
        }
        try (Socket second = belay().connect()) {
            second.getOutputStream().write(belay().knock(nonce));
            assertEquals(68, second.getInputStream().readNBytes(68).length);
            byte[] call = record("intercept").encode();
            second.getOutputStream()
                    .write(ByteBuffer.allocate(lastProof.length + call.length)
                            .put(lastProof)
                            .put(call)
                            .array());
            assertEquals(0, heard(second));
        }
        assertEquals(List.of(), burp().deeds());
    }

    @Test
    void aKnockMayComeAByteAtATime() throws IOException {
        try (Socket socket = belay().connect()) {
            for (byte one : belay().knock(Client.nonce())) {
                socket.getOutputStream().write(one);
            }
            assertEquals(1, new DataInputStream(socket.getInputStream()).readInt());
        }
    }

    @Test
    void strangersCostNoThreadsLockNobodyOutAndAreDropped() throws IOException {
        Client belay = belay();
        byte[] overheard = belay.knock(Client.nonce());
        List<Socket> strangers = new ArrayList<>();
        try {
            for (int i = 0; i < 400; i++) {
                strangers.add(belay.connect());
                if (i % 2 == 0) {
                    strangers.get(i).getOutputStream().write(overheard);
                }
            }
            belay.call("index").done();
            assertTrue(burp().tell("stats").number("threads") < 20);
            assertEquals(0, heard(strangers.get(strangers.size() - 1)));
        } finally {
            for (Socket stranger : strangers) {
                stranger.close();
            }
        }
    }

    @Test
    void halfACallDoesNothing() throws IOException {
        byte[] call = request("repeater").encode();
        try (Client.Session session = belay().greet()) {
            session.socket().getOutputStream().write(call, 0, call.length - 1);
            session.socket().shutdownOutput();
            assertThrows(EOFException.class, session::next);
        }
        assertEquals(List.of(), burp().deeds());
    }

    @Test
    void unknownCallsAreRefusedAndUnknownFieldsIgnored() throws IOException {
        assertTrue(refused(record("teleport")).contains("belay-burp.jar"));
        belay().call(record("index").with("later", "x")).done();
    }

    @ParameterizedTest
    @CsvSource({"65537, 0", "-1, 0", "1, 67108865", "1, -1"})
    void aCallPastALimitIsRefusedBeforeItsBytesCome(int fields, int length) throws IOException {
        try (Client.Session session = belay().greet()) {
            session.socket()
                    .getOutputStream()
                    .write(ByteBuffer.allocate(15)
                            .put("\4send".getBytes(US_ASCII))
                            .putInt(fields)
                            .put("\1x".getBytes(US_ASCII))
                            .putInt(length)
                            .array());
            assertEquals("refused", session.answer().reason());
        }
    }

    /** Counts the bytes that come before the extension hangs up. */
    private static int heard(Socket socket) throws IOException {
        int count = 0;
        try {
            while (socket.getInputStream().read() >= 0) {
                count++;
            }
            return count;
        } catch (SocketException reset) {
            return count;
        }
    }
}
