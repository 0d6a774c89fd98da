package belay.burp;

import static java.nio.charset.StandardCharsets.UTF_8;

import burp.api.montoya.http.message.requests.HttpRequest;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What belay asks for. A field that is missing or malformed refuses the call, by its name and never its value. */
final class Call {
    private final String kind;
    private final Map<String, List<byte[]>> fields;

    Call(String kind, Map<String, List<byte[]>> fields) {
        this.kind = kind;
        this.fields = fields;
    }

    String kind() {
        return kind;
    }

    List<byte[]> all(String name) {
        return fields.getOrDefault(name, List.of());
    }

    /** Returns a list that must not be empty. */
    List<byte[]> some(String name) throws CallFailure {
        if (all(name).isEmpty()) {
            throw CallFailure.refused("the call lacks " + name + "; give it");
        }
        return all(name);
    }

    /** Returns a value that must not be empty. */
    byte[] required(String name) throws CallFailure {
        byte[] value = bytes(name);
        if (value.length == 0) {
            throw CallFailure.refused("the call lacks " + name + "; give it");
        }
        return value;
    }

    byte[] bytes(String name) {
        return all(name).isEmpty() ? new byte[0] : all(name).get(0);
    }

    boolean has(String name) {
        return bytes(name).length > 0;
    }

    String text(String name) {
        return new String(bytes(name), UTF_8);
    }

    String requiredText(String name) throws CallFailure {
        return new String(required(name), UTF_8);
    }

    List<String> texts(String name) {
        return all(name).stream().map(value -> new String(value, UTF_8)).toList();
    }

    boolean flag(String name) {
        return "1".equals(text(name));
    }

    /** Returns a number, or 0 if it was left out. */
    long number(String name) throws CallFailure {
        return all(name).isEmpty() ? 0 : numbers(name).get(0);
    }

    List<Long> numbers(String name) throws CallFailure {
        try {
            return texts(name).stream().map(Long::valueOf).toList();
        } catch (NumberFormatException e) {
            throw CallFailure.refused(name + " is not a number; give a whole one");
        }
    }

    <E extends Enum<E>> E choice(String name, Class<E> type) throws CallFailure {
        some(name);
        return choices(name, type).get(0);
    }

    <E extends Enum<E>> List<E> choices(String name, Class<E> type) throws CallFailure {
        try {
            return texts(name).stream().map(text -> Enum.valueOf(type, text)).toList();
        } catch (IllegalArgumentException e) {
            String known = EnumSet.allOf(type).stream().map(Enum::name).collect(Collectors.joining(", "));
            throw CallFailure.refused("Burp does not know this " + name + "; use one of " + known);
        }
    }

    Target target() throws CallFailure {
        long port = number("port");
        if (port < 1 || port > Target.MAX_PORT) {
            throw CallFailure.refused("the port is out of range; give one from 1 to 65535");
        }
        return new Target(requiredText("host"), (int) port, flag("tls"));
    }

    /** Returns the call's request, addressed to its target. */
    HttpRequest request() throws CallFailure {
        return target().request(required("request"));
    }
}
