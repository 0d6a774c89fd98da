package belay.burp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The extension waits half a minute for a client that stalls, so this is tested with less patience. */
class ConnectionTest {
    @Test
    void aClientThatStallsIsGivenUp() throws IOException {
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(new InetSocketAddress(Link.HOST, 0));
                SocketChannel client = SocketChannel.open(listener.getLocalAddress());
                SocketChannel served = listener.accept();
                Connection connection = new Connection(served, Selector.open(), Duration.ofMillis(50))) {
            served.configureBlocking(false);
            InputStream in = connection.input();
            client.write(ByteBuffer.wrap(new byte[] {(byte) 200}));
            assertEquals(200, in.read());
            assertThrows(SocketTimeoutException.class, in::read);
            assertThrows(SocketTimeoutException.class, () -> connection.output().write(new byte[64 << 20]));
        }
    }
}
