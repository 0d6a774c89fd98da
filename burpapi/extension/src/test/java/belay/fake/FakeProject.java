package belay.fake;

import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.proxy.ProxyHttpRequestResponse;
import burp.api.montoya.proxy.ProxyWebSocketMessage;
import burp.api.montoya.websocket.Direction;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;

/** What a project holds. Each change is written to its file at once, and may be shown to the extension later. */
final class FakeProject {
    private static final String NO_SCOPE =
            "{\"target\":{\"scope\":{\"advanced_mode\":false,\"exclude\":[],\"include\":[]}}}";
    private static final int SKIP_EVERY = 7;

    private final Map<Integer, Row> rows = new HashMap<>();
    private final Map<Integer, ProxyHttpRequestResponse> shown = new LinkedHashMap<>();
    private final List<ProxyWebSocketMessage> socketMessages = new ArrayList<>();
    private final Map<Integer, HttpRequest> upgrades = new HashMap<>();
    private final Map<String, HttpService> services = new HashMap<>();
    private final LongAdder bodyReads = new LongAdder();
    private final Function<ProjectFile.Span, byte[]> bodies = this::read;
    private final ProjectFile file;
    private final Strict strict;
    private final Messages messages;
    private String id = "";
    private String scope = NO_SCOPE;
    private int lastRow;
    private int lastMessage;

    private FakeProject(ProjectFile file, Strict strict, Messages messages) {
        this.file = file;
        this.strict = strict;
        this.messages = messages;
    }

    static FakeProject open(Path path, Strict strict, Messages messages) throws IOException {
        FakeProject project = new FakeProject(ProjectFile.open(path), strict, messages);
        project.file.replay(stored -> project.apply(stored).run());
        if (project.id().isEmpty()) {
            project.change(new WireRecord("project").with("id", UUID.randomUUID()))
                    .run();
        }
        return project;
    }

    /** Stores a change, and returns the step that shows it. */
    synchronized Runnable change(WireRecord change) {
        if (List.of("respond", "annotate").contains(change.kind())) {
            row(change.integer("id"));
        }
        return apply(file.append(change));
    }

    /** Ids have gaps, as they do in Burp. */
    synchronized int nextRowId() {
        lastRow += lastRow % SKIP_EVERY == SKIP_EVERY - 1 ? 2 : 1;
        return lastRow;
    }

    synchronized int nextMessageId() {
        lastMessage += lastMessage % SKIP_EVERY == SKIP_EVERY - 1 ? 2 : 1;
        return lastMessage;
    }

    synchronized String id() {
        return id;
    }

    synchronized String scope() {
        return scope;
    }

    synchronized List<ProxyHttpRequestResponse> history() {
        return new ArrayList<>(shown.values());
    }

    synchronized List<ProxyWebSocketMessage> socketHistory() {
        return List.copyOf(socketMessages);
    }

    synchronized HttpRequest request(int rowId) {
        Row row = row(rowId);
        return messages.request(row.service(), file.read(row.request()));
    }

    /** Returns a row as a selection in Burp has it: without its id. */
    synchronized HttpRequestResponse selected(int rowId) {
        ProxyHttpRequestResponse row = row(rowId).fake(strict, messages, file::read);
        return messages.pair(HttpRequestResponse.class, row.finalRequest(), row.response())
                .gives("annotations", row.annotations())
                .build();
    }

    long bodyReads() {
        return bodyReads.sum();
    }

    private synchronized Runnable apply(ProjectFile.Stored stored) {
        WireRecord change = stored.content();
        return switch (change.kind()) {
            case "row" -> addRow(stored);
            case "socket" -> addMessage(stored);
            case "respond", "annotate" -> {
                Row row = row(change.integer("id"));
                yield () -> row.update(stored);
            }
            default -> () -> applyAtOnce(change);
        };
    }

    private synchronized void applyAtOnce(WireRecord change) {
        switch (change.kind()) {
            case "project" -> id = change.text("id");
            case "scope" -> scope = change.text("text");
            case "delete" ->
                change.texts("id").stream().map(Integer::valueOf).forEach(gone -> {
                    rows.remove(gone);
                    shown.remove(gone);
                });
            case "clear" -> {
                rows.clear();
                shown.clear();
                socketMessages.clear();
                if (change.has("restartIds")) {
                    lastRow = 0;
                    lastMessage = 0;
                }
            }
            default -> throw new IllegalArgumentException("no such change: " + change.kind());
        }
    }

    private synchronized Runnable addRow(ProjectFile.Stored stored) {
        WireRecord pair = stored.content();
        Integer rowId = pair.integer("id");
        String target = pair.text("host") + " " + pair.text("port") + " " + pair.text("tls");
        Row row = new Row(stored, services.computeIfAbsent(target, first -> messages.service(pair)));
        rows.put(rowId, row);
        lastRow = Math.max(lastRow, rowId);
        return () -> show(rowId, row);
    }

    private synchronized void show(Integer rowId, Row row) {
        if (rows.get(rowId) == row) {
            shown.put(rowId, row.fake(strict, messages, bodies));
        }
    }

    /** Every second message counts as edited. */
    private synchronized Runnable addMessage(ProjectFile.Stored stored) {
        WireRecord message = stored.content();
        int messageId = message.integer("id");
        boolean edited = messageId % 2 == 0;
        ProjectFile.Span payload = stored.span("payload");
        HttpRequest upgrade = upgrades.computeIfAbsent(
                message.integer("socket"),
                first -> messages.request(messages.service(message), message.bytes("upgrade")));
        lastMessage = Math.max(lastMessage, messageId);
        ProxyWebSocketMessage fake = strict.fake(ProxyWebSocketMessage.class)
                .gives("id", messageId)
                .gives("webSocketId", message.integer("socket"))
                .gives("time", Messages.time(message.number("time")))
                .gives("direction", Direction.valueOf(message.text("direction")))
                .gives("annotations", messages.notes(message.text("notes")))
                .gives("upgradeRequest", upgrade)
                .answers("payload", none -> messages.bytes(edited ? Messages.unedited(read(payload)) : read(payload)))
                .answers("editedPayload", none -> edited ? messages.bytes(read(payload)) : null)
                .build();
        return () -> show(fake);
    }

    private synchronized void show(ProxyWebSocketMessage message) {
        socketMessages.add(message);
    }

    private synchronized Row row(int rowId) {
        Row row = rows.get(rowId);
        if (row == null) {
            throw new IllegalArgumentException("no row has the id " + rowId);
        }
        return row;
    }

    private byte[] read(ProjectFile.Span span) {
        bodyReads.increment();
        return file.read(span);
    }
}
