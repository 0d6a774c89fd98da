package belay.burp;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Accepts connections, and passes on those that prove the token. One thread greets them all, so a stranger costs no
 * thread, and makes way for a newer connection when too many wait.
 */
final class Listener {
    private static final int MAX_WAITING = 128;
    private static final long PAUSE_AFTER_ERROR_MILLIS = 1000;
    private static final long STOP_MILLIS = 2000;

    private final SecureRandom random = new SecureRandom();
    /** In the order of arrival, and so of their deadlines. */
    private final Map<SelectionKey, Greeting> waiting = new LinkedHashMap<>();

    private final LinkFiles.Claim claim;
    private final Selector selector;
    private final Consumer<SocketChannel> proved;
    private final ErrorLog log;
    private final Thread thread;

    private Listener(LinkFiles.Claim claim, Selector selector, Consumer<SocketChannel> proved, ErrorLog log) {
        this.claim = claim;
        this.selector = selector;
        this.proved = proved;
        this.log = log;
        this.thread = log.thread("listener", this::run);
    }

    static Listener start(LinkFiles.Claim claim, Consumer<SocketChannel> proved, ErrorLog log) throws IOException {
        Selector selector = Selector.open();
        claim.socket().configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
        Listener listener = new Listener(claim, selector, proved, log);
        listener.thread.start();
        return listener;
    }

    Link link() {
        return claim.link();
    }

    /** Returns once the port is free, so that a reloaded extension can take it again. */
    void stop() {
        thread.interrupt();
        try {
            thread.join(STOP_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try {
            while (!Thread.currentThread().isInterrupted()) {
                serveReady();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            List.copyOf(waiting.keySet()).forEach(this::hangUp);
            close(claim.socket());
            close(selector);
        }
    }

    private void serveReady() throws InterruptedException {
        try {
            selector.select(dropOverdue());
            List<SelectionKey> ready = List.copyOf(selector.selectedKeys());
            selector.selectedKeys().clear();
            for (SelectionKey key : ready) {
                if (waiting.containsKey(key)) {
                    greet(key);
                } else if (key.channel().equals(claim.socket())) {
                    accept();
                }
            }
        } catch (IOException | OutOfMemoryError e) {
            // Burp may be out of files or memory for a while.
            if (!Thread.currentThread().isInterrupted()) {
                log.thrown("accepting a connection", e);
            }
            Thread.sleep(PAUSE_AFTER_ERROR_MILLIS);
        }
    }

    /** Returns the milliseconds until the next deadline, or 0 if there is none. */
    private long dropOverdue() {
        while (!waiting.isEmpty()) {
            Map.Entry<SelectionKey, Greeting> oldest =
                    waiting.entrySet().iterator().next();
            long left = oldest.getValue().nanosLeft();
            if (left > 0) {
                return TimeUnit.NANOSECONDS.toMillis(left) + 1;
            }
            hangUp(oldest.getKey());
        }
        return 0;
    }

    private void accept() throws IOException {
        SocketChannel channel = claim.socket().accept();
        if (channel == null) {
            return;
        }
        if (waiting.size() >= MAX_WAITING) {
            hangUp(leastPromising());
        }
        try {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
            waiting.put(channel.register(selector, SelectionKey.OP_READ), new Greeting(link(), random));
        } catch (IOException e) {
            close(channel);
        }
    }

    /** Picks the oldest that has not knocked. A knock can be replayed, so those that have get half the places at most. */
    private SelectionKey leastPromising() {
        List<SelectionKey> silent = waiting.entrySet().stream()
                .filter(entry -> !entry.getValue().hasKnocked())
                .map(Map.Entry::getKey)
                .toList();
        return silent.size() > MAX_WAITING / 2
                ? silent.get(0)
                : waiting.keySet().iterator().next();
    }

    private void greet(SelectionKey key) {
        SocketChannel channel = (SocketChannel) key.channel();
        Greeting.State state;
        try {
            state = waiting.get(key).advance(channel);
        } catch (IOException e) {
            state = Greeting.State.FAILED;
        }
        if (state == Greeting.State.FAILED) {
            hangUp(key);
        } else if (state == Greeting.State.PROVED) {
            waiting.remove(key);
            key.cancel();
            proved.accept(channel);
        }
    }

    private void hangUp(SelectionKey key) {
        waiting.remove(key);
        close(key.channel());
    }

    private void close(Closeable resource) {
        try {
            resource.close();
        } catch (IOException e) {
            log.thrown("closing a socket", e);
        }
    }
}
