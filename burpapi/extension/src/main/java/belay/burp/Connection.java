package belay.burp;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A socket whose reads and writes give up when the other side stalls, or when the thread is interrupted. */
final class Connection implements Closeable {
    /** Java copies each read or write into native memory of that size, which its thread then keeps. */
    private static final int CHUNK_BYTES = 64 << 10;

    private final SocketChannel channel;
    private final Selector selector;
    private final Duration patience;

    /** The channel must not be in blocking mode. */
    Connection(SocketChannel channel, Selector selector, Duration patience) {
        this.channel = channel;
        this.selector = selector;
        this.patience = patience;
    }

    InputStream input() {
        return new BufferedInputStream(new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                return readSome(ByteBuffer.wrap(into, offset, Math.min(length, CHUNK_BYTES)));
            }
        });
    }

    OutputStream output() {
        OutputStream unbuffered = new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                writeAll(ByteBuffer.wrap(new byte[] {(byte) value}));
            }

            @Override
            public void write(byte[] from, int offset, int length) throws IOException {
                for (int done = 0; done < length; done += CHUNK_BYTES) {
                    writeAll(ByteBuffer.wrap(from, offset + done, Math.min(length - done, CHUNK_BYTES)));
                }
            }
        };
        return new BufferedOutputStream(unbuffered, CHUNK_BYTES);
    }

    /** Sleeps, with no timer, until {@link #wake} is called. It throws if the other side hangs up or speaks. */
    void sleep() throws IOException {
        select(SelectionKey.OP_READ, 0);
        if (channel.read(ByteBuffer.allocate(1)) != 0) {
            throw new EOFException();
        }
    }

    /** Ends the current or the next sleep. It never blocks. */
    void wake() {
        selector.wakeup();
    }

    /** Discards the rest of a call that was answered early. Closing with unread bytes could destroy that answer. */
    void drain() throws IOException {
        channel.shutdownOutput();
        ByteBuffer discarded = ByteBuffer.allocate(CHUNK_BYTES);
        long deadline = System.nanoTime() + patience.toNanos();
        while (deadline - System.nanoTime() > 0 && readSome(discarded) >= 0) {
            discarded.clear();
        }
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            selector.close();
        }
    }

    private int readSome(ByteBuffer into) throws IOException {
        long deadline = System.nanoTime() + patience.toNanos();
        int count = channel.read(into);
        while (count == 0 && into.hasRemaining()) {
            await(SelectionKey.OP_READ, deadline);
            count = channel.read(into);
        }
        return count;
    }

    private void writeAll(ByteBuffer from) throws IOException {
        long deadline = System.nanoTime() + patience.toNanos();
        channel.write(from);
        while (from.hasRemaining()) {
            await(SelectionKey.OP_WRITE, deadline);
            channel.write(from);
        }
    }

    private void await(int operation, long deadline) throws IOException {
        long left = deadline - System.nanoTime();
        if (left <= 0) {
            throw new SocketTimeoutException();
        }
        select(operation, TimeUnit.NANOSECONDS.toMillis(left) + 1);
    }

    private void select(int operation, long millis) throws IOException {
        channel.register(selector, operation);
        selector.select(millis);
        selector.selectedKeys().clear();
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException();
        }
    }
}
