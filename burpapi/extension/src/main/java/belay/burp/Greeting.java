package belay.burp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Arrays;

/** One connection's greeting, in which each side proves that it has the token. It never waits for the other side. */
final class Greeting {
    enum State {
        WAITING,
        PROVED,
        FAILED
    }

    private static final int VERSION = 1;
    private static final byte[] MAGIC = "\0belay-link\0".getBytes(US_ASCII);
    private static final int NONCE_BYTES = 32;
    private static final int PROOF_BYTES = 32;
    private static final Duration TIME_ALLOWED = Duration.ofSeconds(5);

    private final long deadline = System.nanoTime() + TIME_ALLOWED.toNanos();
    private final ByteBuffer knock = ByteBuffer.allocate(MAGIC.length + NONCE_BYTES + PROOF_BYTES);
    private final ByteBuffer lastProof = ByteBuffer.allocate(PROOF_BYTES);
    private final byte[] ourNonce = new byte[NONCE_BYTES];
    private final Link link;

    Greeting(Link link, SecureRandom random) {
        this.link = link;
        random.nextBytes(ourNonce);
    }

    long nanosLeft() {
        return deadline - System.nanoTime();
    }

    boolean hasKnocked() {
        return !knock.hasRemaining();
    }

    /** Reads what has arrived, and answers a true knock. */
    State advance(SocketChannel channel) throws IOException {
        if (!hasKnocked()) {
            return readKnock(channel);
        }
        if (channel.read(lastProof) < 0) {
            return State.FAILED;
        }
        if (lastProof.hasRemaining()) {
            return State.WAITING;
        }
        boolean proved = MessageDigest.isEqual(lastProof.array(), link.proof("belay", theirNonce(), ourNonce));
        return proved ? State.PROVED : State.FAILED;
    }

    private State readKnock(SocketChannel channel) throws IOException {
        if (channel.read(knock) < 0) {
            return State.FAILED;
        }
        int known = Math.min(knock.position(), MAGIC.length);
        if (!Arrays.equals(knock.array(), 0, known, MAGIC, 0, known)) {
            return State.FAILED;
        }
        if (!hasKnocked()) {
            return State.WAITING;
        }
        byte[] proof = Arrays.copyOfRange(knock.array(), MAGIC.length + NONCE_BYTES, knock.capacity());
        if (!MessageDigest.isEqual(proof, link.proof("knock", theirNonce()))) {
            return State.FAILED;
        }
        ByteBuffer reply = ByteBuffer.allocate(Integer.BYTES + NONCE_BYTES + PROOF_BYTES);
        reply.putInt(VERSION)
                .put(ourNonce)
                .put(link.proof("burp", theirNonce(), ourNonce))
                .flip();
        // A new socket always has room for so few bytes.
        channel.write(reply);
        return reply.hasRemaining() ? State.FAILED : State.WAITING;
    }

    private byte[] theirNonce() {
        return Arrays.copyOfRange(knock.array(), MAGIC.length, MAGIC.length + NONCE_BYTES);
    }
}
