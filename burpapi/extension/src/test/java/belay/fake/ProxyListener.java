package belay.fake;

import static java.nio.charset.StandardCharsets.US_ASCII;

import burp.api.montoya.http.HttpService;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A real proxy for plain HTTP. A request becomes a row when it arrives, and gets its response later. */
final class ProxyListener {
    private static final Pattern REQUEST_LINE = Pattern.compile("(\\S+ )http://(\\[[^]]+]|[^/:? ]+)(?::(\\d+))?/?");
    private static final int HTTP_PORT = 80;
    private static final byte[] BAD_GATEWAY =
            "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".getBytes(US_ASCII);

    private final FakeProxy proxy;
    private final Messages messages;

    ProxyListener(FakeProxy proxy, Messages messages) {
        this.proxy = proxy;
        this.messages = messages;
    }

    /** Serves until the socket is closed. */
    void serve(ServerSocket listener) {
        while (!listener.isClosed()) {
            try {
                Socket browser = listener.accept();
                new Thread(() -> serve(browser), "fake-proxy").start();
            } catch (IOException closed) {
                return;
            }
        }
    }

    private void serve(Socket browser) {
        try (browser) {
            browser.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(browser.getInputStream());
            byte[] response;
            do {
                response = forward(in).orElse(BAD_GATEWAY);
                browser.getOutputStream().write(response);
            } while (!Http1.endsAtClose(Http1.head(response)) && hasMore(in));
        } catch (IOException e) {
            System.err.println("the proxy lost a browser: " + e);
        }
    }

    private static boolean hasMore(InputStream in) throws IOException {
        in.mark(1);
        boolean more = in.read() >= 0;
        in.reset();
        return more;
    }

    private Optional<byte[]> forward(InputStream in) throws IOException {
        String head = Http1.readHead(in);
        Matcher line = REQUEST_LINE.matcher(head);
        if (!line.lookingAt()) {
            return Optional.empty();
        }
        int port = line.group(3) == null ? HTTP_PORT : Integer.parseInt(line.group(3));
        HttpService target = messages.service(line.group(2), port, false);
        String forwarded = Http1.withoutHeader(line.group(1) + "/" + head.substring(line.end()), "Proxy-Connection");
        byte[] request = Http1.withBody(forwarded, in, false);
        int id = proxy.add(new WireRecord("row").withTarget(target).with("request", request));
        try (Socket server = Http1.connect(target)) {
            Optional<byte[]> response = Http1.exchange(server, request, 0);
            response.ifPresent(bytes -> proxy.respond(id, bytes));
            return response;
        } catch (ConnectException e) {
            return Optional.empty();
        }
    }
}
