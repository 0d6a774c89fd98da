package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.proxy.ProxyHttpRequestResponse;
import burp.api.montoya.proxy.ProxyWebSocketMessage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;

/** Reads the proxy's history. Burp is asked by id alone, and bytes are copied for one item at a time. */
final class HistoryCalls {
    private final MontoyaApi api;
    private final ErrorLog log;

    HistoryCalls(MontoyaApi api, ErrorLog log) {
        this.api = api;
        this.log = log;
    }

    void index(Call call, Answer answer) throws IOException, CallFailure {
        long after = call.number("after");
        long[] listed = ids(call);
        ItemReader reader = new ItemReader(log);
        for (ProxyHttpRequestResponse row : history(id -> id > after || contains(listed, id))) {
            Reply entry = new Reply("entry").number("id", row.id());
            reader.attempt(() -> entry.time(row.time()));
            reader.attempt(() -> entry.flag("answered", row.hasResponse()));
            reader.attempt(() -> entry.notes(row.annotations()));
            answer.write(entry);
        }
    }

    void rows(Call call, Answer answer) throws IOException, CallFailure {
        long[] listed = ids(call);
        ItemReader reader = new ItemReader(log);
        for (ProxyHttpRequestResponse row : history(id -> contains(listed, id))) {
            Reply reply = new Reply("row").number("id", row.id());
            reader.attempt(() -> reply.time(row.time()));
            reader.attempt(() -> reply.target(row.httpService()));
            reader.attempt(
                    () -> reply.message("request", Objects.requireNonNullElseGet(row.finalRequest(), row::request)));
            reader.attempt(() -> reply.messageUnlessSame("unedited", row.request(), "request"));
            reader.attempt(() -> reply.message("response", row.hasResponse() ? row.response() : null));
            reader.attempt(() -> reply.notes(row.annotations()));
            answer.write(reply);
        }
    }

    void sockets(Call call, Answer answer) throws IOException, CallFailure {
        long after = call.number("after");
        List<ProxyWebSocketMessage> messages =
                new ArrayList<>(api.proxy().webSocketHistory(message -> message.id() > after));
        messages.sort(Comparator.comparingInt(ProxyWebSocketMessage::id));
        Set<Integer> introduced = new HashSet<>();
        ItemReader reader = new ItemReader(log);
        for (ProxyWebSocketMessage message : messages) {
            Reply reply = new Reply("message").number("id", message.id());
            reader.attempt(() -> reply.number("socket", message.webSocketId()));
            reader.attempt(() -> reply.time(message.time()));
            reader.attempt(() -> reply.text("direction", message.direction().name()));
            reader.attempt(() ->
                    reply.payload("payload", Objects.requireNonNullElseGet(message.editedPayload(), message::payload)));
            reader.attempt(() -> reply.notes(message.annotations()));
            reader.attempt(() -> {
                if (introduced.add(message.webSocketId())) {
                    HttpRequest upgrade = message.upgradeRequest();
                    reply.target(upgrade.httpService()).message("upgrade", upgrade);
                }
            });
            answer.write(reply);
        }
    }

    private List<ProxyHttpRequestResponse> history(IntPredicate wanted) {
        List<ProxyHttpRequestResponse> rows = new ArrayList<>(api.proxy().history(row -> wanted.test(row.id())));
        rows.sort(Comparator.comparingInt(ProxyHttpRequestResponse::id));
        return rows;
    }

    private static long[] ids(Call call) throws CallFailure {
        return call.numbers("id").stream().mapToLong(Long::longValue).sorted().toArray();
    }

    /** This runs for every row that Burp holds, and most lie outside the range of the ids. */
    private static boolean contains(long[] sorted, int id) {
        return sorted.length > 0
                && id >= sorted[0]
                && id <= sorted[sorted.length - 1]
                && Arrays.binarySearch(sorted, id) >= 0;
    }
}
