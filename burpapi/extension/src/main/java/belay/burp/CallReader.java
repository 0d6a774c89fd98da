package belay.burp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;

/** Reads one call, within the protocol's limits and the memory that all calls share. */
final class CallReader {
    static final int MAX_VALUE_BYTES = 64 << 20;
    static final int MAX_CALL_BYTES = 80 << 20;

    private static final int MAX_FIELDS = 65_536;
    /** So much of each call needs no shared memory, so that large calls cannot starve ordinary ones. */
    private static final int OWN_BYTES = 256 << 10;

    private final DataInputStream in;
    private final Semaphore memory;
    private long size;
    private int borrowed;
    private boolean readAll;

    /** The semaphore has a permit for each byte of the shared memory. */
    CallReader(InputStream in, Semaphore memory) {
        this.in = new DataInputStream(in);
        this.memory = memory;
    }

    Call read() throws IOException, CallFailure {
        String kind = name();
        int count = length(MAX_FIELDS);
        Map<String, List<byte[]>> fields = new HashMap<>();
        for (int i = 0; i < count; i++) {
            String name = name();
            int length = length(MAX_VALUE_BYTES);
            reserve(name.length() + length);
            fields.computeIfAbsent(name, first -> new ArrayList<>()).add(bytes(length));
        }
        readAll = true;
        return new Call(kind, fields);
    }

    boolean hasReadAll() {
        return readAll;
    }

    /** Gives back the shared memory, once the call is over. */
    void release() {
        memory.release(borrowed);
        borrowed = 0;
    }

    private void reserve(int bytes) throws CallFailure {
        size += bytes;
        if (size > MAX_CALL_BYTES) {
            throw tooLarge();
        }
        int needed = (int) size - OWN_BYTES - borrowed;
        if (needed > 0) {
            if (!memory.tryAcquire(needed)) {
                throw CallFailure.busy();
            }
            borrowed += needed;
        }
    }

    private int length(int limit) throws IOException, CallFailure {
        int length = in.readInt();
        if (length < 0 || length > limit) {
            throw tooLarge();
        }
        return length;
    }

    private String name() throws IOException {
        return new String(bytes(in.readUnsignedByte()), US_ASCII);
    }

    private byte[] bytes(int length) throws IOException {
        byte[] bytes = new byte[length];
        in.readFully(bytes);
        return bytes;
    }

    private static CallFailure tooLarge() {
        return CallFailure.refused("the call is too large; keep to 64 MiB a value, 80 MiB in all and 65,536 fields");
    }
}
