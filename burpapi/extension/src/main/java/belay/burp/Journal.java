package belay.burp;

import burp.api.montoya.MontoyaApi;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** Keeps what Burp cannot list later: Repeater's traffic, and what the tester sent to belay. */
final class Journal {
    private static final long MAX_BYTES = 32L << 20;

    private final NavigableMap<Long, Reply> entries = new TreeMap<>();
    private final MontoyaApi api;
    private final News news;
    private String project = "";
    private long lastId;
    private long bytes;

    Journal(MontoyaApi api, News news) {
        this.api = api;
        this.news = news;
    }

    /** Starts an entry, to which the caller adds a pair. */
    static Reply entry(String origin) {
        return new Reply("captured").text("origin", origin).number("time", System.currentTimeMillis());
    }

    void add(Reply entry) {
        store(api.project().id(), entry);
        news.announce(News.Topic.JOURNAL);
    }

    /** Takes one entry at a time, so that a slow reader holds neither the lock nor entries that have gone. */
    void list(Call call, Answer answer) throws IOException, CallFailure {
        String current = api.project().id();
        Map.Entry<Long, Reply> next = after(current, call.number("after"));
        while (next != null) {
            answer.write(next.getValue());
            next = after(current, next.getKey());
        }
    }

    private synchronized void store(String current, Reply entry) {
        keepOnly(current);
        lastId++;
        entries.put(lastId, entry.number("id", lastId));
        bytes += entry.memorySize();
        while (bytes > MAX_BYTES && entries.size() > 1) {
            bytes -= entries.pollFirstEntry().getValue().memorySize();
        }
    }

    private synchronized Map.Entry<Long, Reply> after(String current, long id) {
        keepOnly(current);
        return entries.higherEntry(id);
    }

    private synchronized void keepOnly(String current) {
        if (!Objects.equals(project, current)) {
            project = current;
            entries.clear();
            bytes = 0;
        }
    }
}
