package belay.fake;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import burp.api.montoya.core.ToolSource;
import burp.api.montoya.core.ToolType;
import burp.api.montoya.http.Http;
import burp.api.montoya.http.HttpMode;
import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.RedirectionMode;
import burp.api.montoya.http.handler.HttpHandler;
import burp.api.montoya.http.handler.HttpRequestToBeSent;
import burp.api.montoya.http.handler.HttpResponseReceived;
import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.http.message.responses.HttpResponse;
import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.swing.SwingUtilities;

/** Burp's sender, with its session rule, and the HTTP handlers that see every tool's traffic. */
final class FakeHttp {
    private static final Pattern REDIRECT = Pattern.compile("\\S+ 30[12378]\\b");

    private final AtomicInteger messageIds = new AtomicInteger();
    private final Map<String, HttpService> resolved = new ConcurrentHashMap<>();
    private final Parts parts;
    private volatile WireRecord rule = new WireRecord("session_rule");

    FakeHttp(Parts parts) {
        this.parts = parts;
    }

    Http build() {
        return parts.strict()
                .fake(Http.class)
                .answers("registerHttpHandler", parts.handlers().registering(HttpHandler.class))
                .answers(
                        "sendRequest",
                        given -> given.length == 2 && given[1] instanceof FakeFactory.Options options
                                ? send((HttpRequest) given[0], options)
                                : Strict.UNFAKED)
                .build();
    }

    /** Sends what is meant for a name to a target instead. */
    void resolve(WireRecord override) {
        resolved.put(override.text("name"), parts.messages().service(override));
    }

    void setRule(WireRecord sessionRule) {
        rule = sessionRule;
    }

    /** Shows the handlers an exchange of another tool. */
    void pass(ToolType tool, WireRecord pair) {
        HttpRequest request = parts.messages().request(parts.messages().service(pair), pair.bytes("request"));
        requestLeaves(tool, request);
        if (pair.has("response")) {
            responseArrives(tool, request, pair.bytes("response"), pair.text("notes"));
        }
    }

    void requestLeaves(ToolType tool, HttpRequest request) {
        HttpRequestToBeSent leaving = parts.messages()
                .request(
                        HttpRequestToBeSent.class,
                        request.httpService(),
                        request.toByteArray().getBytes(),
                        Map.of("toolSource", source(tool), "messageId", messageIds.incrementAndGet()));
        for (HttpHandler handler : parts.handlers().of(HttpHandler.class)) {
            parts.requireUnchanged(
                    leaving, handler.handleHttpRequestToBeSent(leaving).request());
        }
    }

    void responseArrives(ToolType tool, HttpRequest request, byte[] bytes, String notes) {
        HttpResponseReceived response = parts.messages()
                .response(
                        HttpResponseReceived.class,
                        bytes,
                        Map.of(
                                "toolSource",
                                source(tool),
                                "initiatingRequest",
                                request,
                                "annotations",
                                parts.messages().notes(notes)));
        for (HttpHandler handler : parts.handlers().of(HttpHandler.class)) {
            parts.requireUnchanged(
                    response, handler.handleHttpResponseReceived(response).response());
        }
    }

    private ToolSource source(ToolType tool) {
        return parts.strict()
                .fake(ToolSource.class, (method, none) -> "toolType".equals(method) ? tool : Strict.UNFAKED);
    }

    /** Returns null if the target cannot be reached, and a pair without a response if it does not answer. */
    private HttpRequestResponse send(HttpRequest asked, FakeFactory.Options options) {
        parts.recorder().require(!SwingUtilities.isEventDispatchThread(), "a request was sent on the event thread");
        parts.recorder().require(options.mode() != HttpMode.AUTO, "the protocol was left to Burp");
        parts.recorder().require(options.timeout() > 0, "a send could wait for ever");
        parts.recorder().did(Recorder.deed("send").withRequest(asked).with("http2", options.mode() != HttpMode.HTTP_1));

        WireRecord applied = rule;
        HttpRequest leaving = asked;
        if (applied.has("header")) {
            byte[] changed =
                    Http1.withHeader(asked.toByteArray().getBytes(), applied.text("header"), applied.text("value"));
            leaving = parts.messages().request(asked.httpService(), changed);
        }
        try {
            Optional<byte[]> response = exchange(leaving, options);
            Optional<String> location = response.map(Http1::head)
                    .filter(head -> options.redirects() != RedirectionMode.NEVER
                            && REDIRECT.matcher(head).lookingAt())
                    .flatMap(head -> Http1.header(head, "Location"));
            if (location.isPresent()) {
                String next = "GET " + location.get() + " HTTP/1.1\r\nHost: "
                        + asked.httpService().host() + "\r\n\r\n";
                response = exchange(parts.messages().request(asked.httpService(), next.getBytes(ISO_8859_1)), options);
            }
            HttpResponse received = response.map(parts.messages()::response).orElse(null);
            return parts.messages()
                    .pair(HttpRequestResponse.class, applied.has("hidden") ? asked : leaving, received)
                    .build();
        } catch (IOException unreachable) {
            return null;
        }
    }

    /** The handlers run on another thread, since Burp does not promise the sender's. */
    private Optional<byte[]> exchange(HttpRequest request, FakeFactory.Options options) throws IOException {
        onAnotherThread(() -> requestLeaves(ToolType.EXTENSIONS, request));
        try (Socket socket = connect(request.httpService(), options.mode())) {
            Optional<byte[]> response =
                    Http1.exchange(socket, request.toByteArray().getBytes(), options.timeout());
            response.ifPresent(
                    bytes -> onAnotherThread(() -> responseArrives(ToolType.EXTENSIONS, request, bytes, "")));
            return response;
        }
    }

    /** Offers the mode's protocol in a TLS handshake, though the fake speaks only HTTP/1 after it. */
    private Socket connect(HttpService target, HttpMode mode) throws IOException {
        Socket socket = Http1.connect(resolved.getOrDefault(target.host(), target));
        if (socket instanceof SSLSocket secure) {
            SSLParameters parameters = secure.getSSLParameters();
            parameters.setApplicationProtocols(new String[] {mode == HttpMode.HTTP_1 ? "http/1.1" : "h2"});
            secure.setSSLParameters(parameters);
        }
        return socket;
    }

    private static void onAnotherThread(Runnable work) {
        CompletableFuture.runAsync(work, task -> new Thread(task, "fake-handler").start())
                .join();
    }
}
