package belay.burp;

import java.io.IOException;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Serves the one call of each greeted connection, on a bounded number of threads. */
final class Dispatcher {
    private static final int MAX_CALLS = 48;
    /** More than the calls, so that there are threads left to say "busy". */
    private static final int MAX_THREADS = 96;

    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final long THREAD_REUSE_SECONDS = 5;

    private final Semaphore running = new Semaphore(MAX_CALLS);
    private final Semaphore memory = new Semaphore(CallReader.MAX_CALL_BYTES);
    private final Hello hello;
    private final Map<String, Calls.Handler> handlers;
    private final ErrorLog log;
    private final ExecutorService threads;

    Dispatcher(Hello hello, Map<String, Calls.Handler> handlers, ErrorLog log) {
        this.hello = hello;
        this.handlers = handlers;
        this.log = log;
        this.threads = new ThreadPoolExecutor(
                0,
                MAX_THREADS,
                THREAD_REUSE_SECONDS,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                work -> log.thread("call", work));
    }

    /** Takes over a connection, without blocking. */
    void accept(SocketChannel channel) {
        try {
            threads.execute(() -> serve(channel));
        } catch (RejectedExecutionException full) {
            hangUp(channel);
        }
    }

    /** Ends every connection. A thread that is inside Burp ends when Burp returns. */
    void stop() {
        threads.shutdownNow();
    }

    private void serve(SocketChannel channel) {
        try (Connection connection = new Connection(channel, Selector.open(), PATIENCE)) {
            Answer answer = new Answer(connection);
            answer.write(hello.reply());
            answer.flush();
            CallReader reader = new CallReader(connection.input(), memory);
            try {
                answer.write(outcome(reader, answer));
            } finally {
                reader.release();
            }
            answer.flush();
            if (!reader.hasReadAll()) {
                connection.drain();
            }
        } catch (IOException goneOrStalled) {
            hangUp(channel);
        }
    }

    /** Reads and does the call, and returns its closing record. */
    private Reply outcome(CallReader reader, Answer answer) throws IOException {
        try {
            run(reader.read(), answer);
            return answer.done();
        } catch (CallFailure failure) {
            return failure.reply();
        } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
            log.thrown("answering belay", e);
            return new Reply("failed")
                    .text("reason", "thrown")
                    .text("text", e.getClass().getName());
        }
    }

    private void run(Call call, Answer answer) throws IOException, CallFailure {
        Calls.Handler handler = handlers.get(call.kind());
        if (handler == null) {
            throw CallFailure.refused(
                    "the extension does not know this call; load the belay-burp.jar that came with this belay");
        }
        if (!running.tryAcquire()) {
            throw CallFailure.busy();
        }
        try {
            handler.handle(call, answer);
        } finally {
            running.release();
        }
    }

    private void hangUp(SocketChannel channel) {
        try {
            channel.close();
        } catch (IOException e) {
            log.thrown("closing a socket", e);
        }
    }
}
