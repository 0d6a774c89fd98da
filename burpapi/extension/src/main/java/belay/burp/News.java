package belay.burp;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/** Tells each watching belay what has changed. Announcing only sets a flag, so it never holds up Burp. */
final class News {
    enum Topic {
        HISTORY,
        SOCKETS,
        JOURNAL,
        SCOPE
    }

    /** A connection, and a bit for each topic that it has not been told of. */
    private record Watcher(Connection connection, AtomicInteger unread) {}

    /** Fewer than the calls that may run, so that watchers cannot take every place. */
    private static final int MAX_WATCHERS = 16;

    private static final int EVERY_TOPIC = -1;

    private final Semaphore places = new Semaphore(MAX_WATCHERS);
    private final List<Watcher> watchers = new CopyOnWriteArrayList<>();

    void announce(Topic topic) {
        for (Watcher watcher : watchers) {
            if (watcher.unread().getAndUpdate(bits -> bits | bit(topic)) == 0) {
                watcher.connection().wake();
            }
        }
    }

    boolean isWatched() {
        return !watchers.isEmpty();
    }

    /** Answers until the connection ends. */
    void watch(Call call, Answer answer) throws IOException, CallFailure {
        if (!places.tryAcquire()) {
            throw CallFailure.busy();
        }
        Watcher watcher = new Watcher(answer.connection(), new AtomicInteger(EVERY_TOPIC));
        watchers.add(watcher);
        try {
            while (true) {
                int unread = watcher.unread().getAndSet(0);
                if (unread == 0) {
                    watcher.connection().sleep();
                } else {
                    answer.write(changed(unread));
                    answer.flush();
                }
            }
        } finally {
            watchers.remove(watcher);
            places.release();
        }
    }

    private static Reply changed(int bits) {
        Reply changed = new Reply("changed");
        for (Topic topic : Topic.values()) {
            changed.flag(topic.name().toLowerCase(Locale.ROOT), (bits & bit(topic)) != 0);
        }
        return changed;
    }

    private static int bit(Topic topic) {
        return 1 << topic.ordinal();
    }
}
