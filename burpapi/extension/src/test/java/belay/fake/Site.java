package belay.fake;

import static belay.fake.Samples.record;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;

/** A web server on loopback that keeps the bytes of each request. */
final class Site implements Closeable {
    private final List<byte[]> requests = new CopyOnWriteArrayList<>();
    private final ServerSocket listener;

    private Site(ServerSocket listener) {
        this.listener = listener;
    }

    static Site answering(Callable<byte[]> response) throws IOException {
        return on(new ServerSocket(0, 128, InetAddress.getLoopbackAddress()), response);
    }

    static Site on(ServerSocket listener, Callable<byte[]> response) {
        Site site = new Site(listener);
        new Thread(new FutureTask<>(() -> site.accept(response))).start();
        return site;
    }

    int port() {
        return listener.getLocalPort();
    }

    WireRecord send(byte[] request) {
        return record("send").with("host", "127.0.0.1").with("port", port()).with("request", request);
    }

    List<byte[]> requests() {
        return List.copyOf(requests);
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private Void accept(Callable<byte[]> response) throws IOException {
        while (true) {
            Socket client = listener.accept();
            new Thread(new FutureTask<>(() -> serve(client, response))).start();
        }
    }

    private Void serve(Socket client, Callable<byte[]> response) throws Exception {
        try (client) {
            InputStream in = new BufferedInputStream(client.getInputStream());
            requests.add(Http1.withBody(Http1.readHead(in), in, false));
            client.getOutputStream().write(response.call());
            return null;
        }
    }
}
