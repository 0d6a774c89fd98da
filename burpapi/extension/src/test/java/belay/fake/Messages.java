package belay.fake;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import burp.api.montoya.core.Annotations;
import burp.api.montoya.core.ByteArray;
import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.http.message.requests.MalformedRequestException;
import burp.api.montoya.http.message.responses.HttpResponse;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Map;

/** Fakes of Montoya's values: bytes, requests, responses and pairs. */
final class Messages {
    private final Strict strict;
    private final Recorder recorder;

    Messages(Strict strict, Recorder recorder) {
        this.strict = strict;
        this.recorder = recorder;
    }

    /** Keeps the low byte of each character, as Burp does with every string. */
    static byte[] truncated(String text) {
        byte[] bytes = new byte[text.length()];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) text.charAt(i);
        }
        return bytes;
    }

    /** Returns a message as it was before the tester edited it, which belay must never store. */
    static byte[] unedited(byte[] message) {
        return ("unedited " + new String(message, ISO_8859_1)).getBytes(ISO_8859_1);
    }

    static ZonedDateTime time(long millis) {
        return Instant.ofEpochMilli(millis).atZone(ZoneOffset.ofHours(-7));
    }

    ByteArray bytes(byte[] bytes) {
        return strict.fake(ByteArray.class, (method, arguments) -> switch (method) {
            case "getBytes" -> bytes;
            case "length" -> bytes.length;
            case "subArray" -> bytes(Arrays.copyOfRange(bytes, (int) arguments[0], (int) arguments[1]));
            case "toString" -> new String(bytes, ISO_8859_1);
            default -> Strict.UNFAKED;
        });
    }

    HttpService service(String host, int port, boolean tls) {
        return strict.fake(HttpService.class, (method, arguments) -> switch (method) {
            case "host" -> host;
            case "port" -> port;
            case "secure" -> tls;
            default -> Strict.UNFAKED;
        });
    }

    HttpService service(WireRecord target) {
        return service(target.text("host"), target.integer("port"), target.has("tls"));
    }

    Annotations notes(String notes) {
        return strict.fake(
                Annotations.class, (method, arguments) -> "notes".equals(method) ? emptyAsNull(notes) : Strict.UNFAKED);
    }

    HttpRequest request(HttpService service, byte[] bytes) {
        return request(HttpRequest.class, service, bytes, Map.of());
    }

    <T extends HttpRequest> T request(Class<T> type, HttpService service, byte[] bytes, Map<String, Object> more) {
        return strict.fake(type, (method, arguments) -> switch (method) {
            case "httpService" -> service;
            case "url", "method", "path" -> throw new MalformedRequestException("the fake parses no request");
            default -> message(method, bytes, more);
        });
    }

    HttpResponse response(byte[] bytes) {
        return response(HttpResponse.class, bytes, Map.of());
    }

    <T extends HttpResponse> T response(Class<T> type, byte[] bytes, Map<String, Object> more) {
        return strict.fake(type, (method, arguments) -> message(method, bytes, more));
    }

    HttpRequestResponse pair(WireRecord pair) {
        return pair(HttpRequestResponse.class, pair).build();
    }

    <T extends HttpRequestResponse> Strict.Builder<T> pair(Class<T> type, WireRecord pair) {
        HttpResponse response = pair.has("response") ? response(pair.bytes("response")) : null;
        return pair(type, request(service(pair), pair.bytes("request")), response)
                .gives("annotations", notes(pair.text("notes")));
    }

    <T extends HttpRequestResponse> Strict.Builder<T> pair(Class<T> type, HttpRequest request, HttpResponse response) {
        return strict.fake(type)
                .gives("request", request)
                .gives("response", response)
                .gives("hasResponse", response != null)
                .gives("httpService", request.httpService())
                .gives("annotations", notes(""));
    }

    private Object message(String method, byte[] bytes, Map<String, Object> more) {
        if ("toByteArray".equals(method)) {
            recorder.require(
                    !Thread.currentThread().getName().startsWith("AWT-EventQueue"),
                    "a body was read on the event thread");
            return bytes(bytes);
        }
        return more.getOrDefault(method, Strict.UNFAKED);
    }

    private static String emptyAsNull(String text) {
        return text.isEmpty() ? null : text;
    }
}
