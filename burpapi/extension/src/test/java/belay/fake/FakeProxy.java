package belay.fake;

import static java.nio.charset.StandardCharsets.UTF_8;

import burp.api.montoya.core.ByteArray;
import burp.api.montoya.core.ToolType;
import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.proxy.Proxy;
import burp.api.montoya.proxy.ProxyHistoryFilter;
import burp.api.montoya.proxy.ProxyWebSocketHistoryFilter;
import burp.api.montoya.proxy.http.InterceptedRequest;
import burp.api.montoya.proxy.http.InterceptedResponse;
import burp.api.montoya.proxy.http.ProxyRequestHandler;
import burp.api.montoya.proxy.http.ProxyResponseHandler;
import burp.api.montoya.proxy.websocket.InterceptedBinaryMessage;
import burp.api.montoya.proxy.websocket.InterceptedTextMessage;
import burp.api.montoya.proxy.websocket.ProxyMessageHandler;
import burp.api.montoya.proxy.websocket.ProxyWebSocket;
import burp.api.montoya.proxy.websocket.ProxyWebSocketCreation;
import burp.api.montoya.proxy.websocket.ProxyWebSocketCreationHandler;
import burp.api.montoya.websocket.Direction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;

/** Burp's proxy. Its handlers fire first, and the history shows the traffic a little later. */
final class FakeProxy {
    private static final long LAG_MILLIS = 30;
    /** Far from the history's ids, which the handlers' ids are not. */
    private static final int FIRST_MESSAGE_ID = 1_000_000;

    private final ScheduledExecutorService lag = Executors.newSingleThreadScheduledExecutor();
    private final AtomicInteger messageIds = new AtomicInteger(FIRST_MESSAGE_ID);
    private final LongAdder scans = new LongAdder();
    private final Map<Integer, List<ProxyMessageHandler>> sockets = new ConcurrentHashMap<>();
    private final Parts parts;
    private final FakeProject project;
    private final FakeHttp http;

    FakeProxy(Parts parts, FakeProject project, FakeHttp http) {
        this.parts = parts;
        this.project = project;
        this.http = http;
    }

    Proxy build() {
        return parts.strict()
                .fake(Proxy.class)
                .answers("history", given -> scan(project.history(), ((ProxyHistoryFilter) given[0])::matches))
                .answers(
                        "webSocketHistory",
                        given -> scan(project.socketHistory(), ((ProxyWebSocketHistoryFilter) given[0])::matches))
                .answers("registerRequestHandler", parts.handlers().registering(ProxyRequestHandler.class))
                .answers("registerResponseHandler", parts.handlers().registering(ProxyResponseHandler.class))
                .answers(
                        "registerWebSocketCreationHandler",
                        parts.handlers().registering(ProxyWebSocketCreationHandler.class))
                .does(
                        "enableIntercept",
                        none -> parts.recorder().did(Recorder.deed("intercept").with("on", true)))
                .does("disableIntercept", none -> parts.recorder().did(Recorder.deed("intercept")))
                .build();
    }

    long scans() {
        return scans.sum();
    }

    /** Adds a row, and returns its id. */
    int add(WireRecord pair) {
        int id = project.nextRowId();
        Runnable show = project.change(numbered("row", id, pair).withFrom(pair, "request", "response"));
        if (pair.has("quiet")) {
            show.run();
            return id;
        }
        HttpService service = parts.messages().service(pair);
        InterceptedRequest request = parts.messages()
                .request(
                        InterceptedRequest.class,
                        service,
                        pair.bytes("request"),
                        Map.of("messageId", messageIds.incrementAndGet()));
        for (ProxyRequestHandler handler : parts.handlers().of(ProxyRequestHandler.class)) {
            parts.requireUnchanged(
                    request, handler.handleRequestReceived(request).request());
            parts.requireUnchanged(
                    request, handler.handleRequestToBeSent(request).request());
        }
        http.requestLeaves(ToolType.PROXY, request);
        if (pair.has("response")) {
            responseArrives(request, pair.bytes("response"));
        }
        later(show);
        return id;
    }

    void respond(int id, byte[] response) {
        Runnable show = project.change(new WireRecord("respond").with("id", id).with("response", response));
        responseArrives(project.request(id), response);
        later(show);
    }

    /** Adds a WebSocket message, and returns its id. */
    int addMessage(WireRecord message) {
        Direction direction = Direction.valueOf(message.text("direction"));
        int id = project.nextMessageId();
        Runnable show = project.change(
                numbered("socket", id, message).withFrom(message, "socket", "direction", "payload", "upgrade"));
        for (ProxyMessageHandler handler : sockets.computeIfAbsent(message.integer("socket"), first -> openSocket())) {
            pass(handler, direction, message.bytes("payload"));
        }
        later(show);
        return id;
    }

    /** Forgets the handlers of open sockets, as when their extension is unloaded. */
    void closeSockets() {
        sockets.clear();
    }

    void settle() throws InterruptedException, ExecutionException {
        lag.schedule(() -> {}, LAG_MILLIS, TimeUnit.MILLISECONDS).get();
    }

    private void later(Runnable show) {
        lag.schedule(show, LAG_MILLIS, TimeUnit.MILLISECONDS);
    }

    private static WireRecord numbered(String kind, int id, WireRecord from) {
        return new WireRecord(kind)
                .with("id", id)
                .with("time", from.has("time") ? from.number("time") : System.currentTimeMillis())
                .withFrom(from, "host", "port", "tls", "notes");
    }

    private void responseArrives(HttpRequest request, byte[] bytes) {
        http.responseArrives(ToolType.PROXY, request, bytes, "");
        InterceptedResponse response =
                parts.messages().response(InterceptedResponse.class, bytes, Map.of("messageId", messageIds.get()));
        for (ProxyResponseHandler handler : parts.handlers().of(ProxyResponseHandler.class)) {
            parts.requireUnchanged(
                    response, handler.handleResponseReceived(response).response());
            parts.requireUnchanged(
                    response, handler.handleResponseToBeSent(response).response());
        }
    }

    private List<ProxyMessageHandler> openSocket() {
        List<ProxyMessageHandler> registered = new ArrayList<>();
        ProxyWebSocket socket = parts.strict()
                .fake(ProxyWebSocket.class)
                .does("registerProxyMessageHandler", given -> registered.add((ProxyMessageHandler) given[0]))
                .build();
        ProxyWebSocketCreation creation = parts.strict()
                .fake(ProxyWebSocketCreation.class)
                .gives("proxyWebSocket", socket)
                .build();
        parts.handlers()
                .of(ProxyWebSocketCreationHandler.class)
                .forEach(handler -> handler.handleWebSocketCreation(creation));
        return registered;
    }

    /** Passes valid UTF-8 as a text message, and anything else as a binary one. */
    private void pass(ProxyMessageHandler handler, Direction direction, byte[] payload) {
        String text = new String(payload, UTF_8);
        if (Arrays.equals(text.getBytes(UTF_8), payload)) {
            InterceptedTextMessage message = parts.strict()
                    .fake(InterceptedTextMessage.class)
                    .gives("payload", text)
                    .gives("direction", direction)
                    .build();
            parts.requireUnchanged(
                    text, handler.handleTextMessageReceived(message).payload());
            parts.requireUnchanged(
                    text, handler.handleTextMessageToBeSent(message).payload());
        } else {
            ByteArray bytes = parts.messages().bytes(payload);
            InterceptedBinaryMessage message = parts.strict()
                    .fake(InterceptedBinaryMessage.class)
                    .gives("payload", bytes)
                    .gives("direction", direction)
                    .build();
            parts.requireUnchanged(
                    bytes, handler.handleBinaryMessageReceived(message).payload());
            parts.requireUnchanged(
                    bytes, handler.handleBinaryMessageToBeSent(message).payload());
        }
    }

    private <T> List<T> scan(List<T> all, Predicate<T> filter) {
        scans.increment();
        return all.stream().filter(filter).toList();
    }
}
