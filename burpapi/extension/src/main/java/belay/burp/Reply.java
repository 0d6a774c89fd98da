package belay.burp;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import burp.api.montoya.core.Annotations;
import burp.api.montoya.core.ByteArray;
import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.message.HttpMessage;
import java.io.DataOutputStream;
import java.io.IOException;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A record on its way to belay. It holds copies, and none of Burp's objects. */
final class Reply {
    private record Field(String name, byte[] value) {}

    private static final int CUT_BYTES = 64 << 10;
    /** About what Java needs for a field besides its value. */
    private static final int FIELD_OVERHEAD = 64;

    private final String kind;
    private final List<Field> fields = new ArrayList<>();

    Reply(String kind) {
        this.kind = kind;
    }

    Reply bytes(String name, byte[] value) {
        fields.add(new Field(name, value));
        return this;
    }

    /** Adds text, unless it is null or empty. */
    Reply text(String name, String value) {
        return value == null || value.isEmpty() ? this : bytes(name, value.getBytes(UTF_8));
    }

    Reply number(String name, long value) {
        return text(name, Long.toString(value));
    }

    Reply flag(String name, boolean value) {
        return value ? text(name, "1") : this;
    }

    Reply time(ZonedDateTime time) {
        return time == null ? this : number("time", time.toInstant().toEpochMilli());
    }

    Reply notes(Annotations annotations) {
        return annotations == null ? this : text("notes", annotations.notes());
    }

    Reply target(HttpService service) {
        return service == null
                ? this
                : text("host", service.host()).number("port", service.port()).flag("tls", service.secure());
    }

    /** Adds a request or response, unless it is null. */
    Reply message(String name, HttpMessage message) {
        return message == null ? this : payload(name, message.toByteArray());
    }

    /** Adds another form of a message that the record has under a name, unless it is null or has the same bytes. */
    Reply messageUnlessSame(String name, HttpMessage message, String other) {
        List<Field> added = new Reply(kind).message(name, message).fields;
        boolean same = added.isEmpty()
                || fields.stream()
                        .anyMatch(field -> other.equals(field.name())
                                && Arrays.equals(field.value(), added.get(0).value()));
        if (!same) {
            fields.addAll(added);
        }
        return this;
    }

    /** Adds Burp's bytes, or only their start if the protocol cannot carry them all. */
    Reply payload(String name, ByteArray bytes) {
        if (bytes.length() > CallReader.MAX_VALUE_BYTES) {
            return bytes(name, bytes.subArray(0, CUT_BYTES).getBytes()).flag(name + "Cut", true);
        }
        return bytes(name, bytes.getBytes());
    }

    long memorySize() {
        return fields.stream()
                .mapToLong(field -> field.value().length + FIELD_OVERHEAD)
                .sum();
    }

    void writeTo(DataOutputStream out) throws IOException {
        writeName(out, kind);
        out.writeInt(fields.size());
        for (Field field : fields) {
            writeName(out, field.name());
            out.writeInt(field.value().length);
            out.write(field.value());
        }
    }

    private static void writeName(DataOutputStream out, String name) throws IOException {
        out.writeByte(name.length());
        out.write(name.getBytes(US_ASCII));
    }
}
