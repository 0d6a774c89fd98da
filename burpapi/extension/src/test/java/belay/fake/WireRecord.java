package belay.fake;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.message.requests.HttpRequest;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A record of the protocol. It shares no code with the extension, so each checks the other. */
final class WireRecord {
    private record Field(String name, byte[] value) {}

    private final String kind;
    private final List<Field> fields = new ArrayList<>();

    WireRecord(String kind) {
        this.kind = kind;
    }

    static WireRecord read(DataInputStream in) throws IOException {
        WireRecord read = new WireRecord(readName(in));
        for (int left = in.readInt(); left > 0; left--) {
            String name = readName(in);
            byte[] value = new byte[in.readInt()];
            in.readFully(value);
            read.with(name, value);
        }
        return read;
    }

    /** Adds bytes, a flag, or anything else as text. Null and false add nothing. */
    WireRecord with(String name, Object value) {
        if (value instanceof byte[] bytes) {
            fields.add(new Field(name, bytes));
        } else if (value instanceof Boolean flag) {
            return flag ? with(name, 1) : this;
        } else if (value != null) {
            fields.add(new Field(name, value.toString().getBytes(UTF_8)));
        }
        return this;
    }

    /** Adds those of another record's fields that are named. */
    WireRecord withFrom(WireRecord other, String... names) {
        for (String name : names) {
            other.all(name).forEach(value -> with(name, value));
        }
        return this;
    }

    WireRecord withTarget(HttpService service) {
        return with("host", service.host()).with("port", service.port()).with("tls", service.secure());
    }

    WireRecord withRequest(HttpRequest request) {
        return withTarget(request.httpService())
                .with("request", request.toByteArray().getBytes());
    }

    String kind() {
        return kind;
    }

    List<byte[]> all(String name) {
        List<byte[]> values = new ArrayList<>(1);
        for (Field field : fields) {
            if (field.name().equals(name)) {
                values.add(field.value());
            }
        }
        return values;
    }

    boolean has(String name) {
        return !all(name).isEmpty();
    }

    byte[] bytes(String name) {
        List<byte[]> values = all(name);
        return values.isEmpty() ? new byte[0] : values.get(0);
    }

    String text(String name) {
        return new String(bytes(name), UTF_8);
    }

    List<String> texts(String name) {
        return all(name).stream().map(value -> new String(value, UTF_8)).toList();
    }

    long number(String name) {
        return has(name) ? Long.parseLong(text(name)) : 0;
    }

    int integer(String name) {
        return Math.toIntExact(number(name));
    }

    /** Returns where a field's value starts in the encoded record. */
    int offsetOf(String name) {
        int offset = 1 + kind.length() + Integer.BYTES;
        for (Field field : fields) {
            offset += 1 + field.name().length() + Integer.BYTES;
            if (field.name().equals(name)) {
                break;
            }
            offset += field.value().length;
        }
        return offset;
    }

    int size() {
        return offsetOf("");
    }

    byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(size());
        out.put((byte) kind.length()).put(kind.getBytes(US_ASCII)).putInt(fields.size());
        for (Field field : fields) {
            out.put((byte) field.name().length()).put(field.name().getBytes(US_ASCII));
            out.putInt(field.value().length).put(field.value());
        }
        return out.array();
    }

    @Override
    public String toString() {
        return fields.stream()
                .map(field -> field.name() + "=" + new String(field.value(), UTF_8))
                .collect(Collectors.joining(" ", kind + "{", "}"));
    }

    private static String readName(DataInputStream in) throws IOException {
        byte[] name = new byte[in.readUnsignedByte()];
        in.readFully(name);
        return new String(name, US_ASCII);
    }
}
