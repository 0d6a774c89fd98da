package belay.fake;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import burp.api.montoya.http.HttpService;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** As much of HTTP/1 as it takes to find where a message ends. Its bytes are kept as they are. */
final class Http1 {
    private static final Pattern LOOPBACK = Pattern.compile("(?i)(.*\\.)?localhost|127(\\.\\d{1,3}){3}|\\[?::1]?");
    private static final Pattern NO_BODY = Pattern.compile("\\S+ (1..|204|304)\\b");
    private static final Pattern INTERIM = Pattern.compile("\\S+ 1(?!01)..\\b");

    private Http1() {}

    /** Connects to a loopback host, and refuses any other without looking it up. */
    static Socket connect(HttpService target) throws IOException {
        String host = target.host();
        if (!LOOPBACK.matcher(host).matches()) {
            throw new ConnectException("the fake reaches only loopback");
        }
        boolean named = host.toLowerCase(Locale.ROOT).endsWith("localhost");
        InetAddress address = named ? InetAddress.getLoopbackAddress() : InetAddress.getByName(host);
        if (!address.isLoopbackAddress()) {
            throw new ConnectException("the fake reaches only loopback");
        }
        return target.secure()
                ? AnyCertificate.sockets().createSocket(address, target.port())
                : new Socket(address, target.port());
    }

    /** Sends a request, and returns its final response. It is empty if the server hung up or took too long. */
    static Optional<byte[]> exchange(Socket socket, byte[] request, long timeoutMillis) {
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout((int) timeoutMillis);
            socket.getOutputStream().write(request);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            String head = readHead(in);
            while (INTERIM.matcher(head).lookingAt()) {
                head = readHead(in);
            }
            boolean bodiless = NO_BODY.matcher(head).lookingAt() || new String(request, ISO_8859_1).startsWith("HEAD ");
            return Optional.of(bodiless ? head.getBytes(ISO_8859_1) : withBody(head, in, true));
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        String line;
        do {
            line = readLine(in);
            head.append(line);
        } while (!line.isBlank());
        return head.toString();
    }

    /** Reads the body that a head announces, and returns both. A response that announces none lasts until the close. */
    static byte[] withBody(String head, InputStream in, boolean response) throws IOException {
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        message.writeBytes(head.getBytes(ISO_8859_1));
        Optional<String> length = header(head, "Content-Length");
        if (header(head, "Transfer-Encoding").isPresent()) {
            copyChunks(in, message);
        } else if (length.isPresent()) {
            message.writeBytes(in.readNBytes(Integer.parseInt(length.get())));
        } else if (response) {
            in.transferTo(message);
        }
        return message.toByteArray();
    }

    static boolean endsAtClose(String responseHead) {
        return header(responseHead, "Content-Length").isEmpty()
                        && header(responseHead, "Transfer-Encoding").isEmpty()
                || header(responseHead, "Connection")
                        .filter("close"::equalsIgnoreCase)
                        .isPresent();
    }

    static String head(byte[] message) {
        String text = new String(message, ISO_8859_1);
        int end = text.indexOf("\r\n\r\n");
        return end < 0 ? text : text.substring(0, end + "\r\n\r\n".length());
    }

    static Optional<String> header(String head, String name) {
        Matcher line = headerLine(name).matcher(head);
        return line.find() ? Optional.of(line.group(1).strip()) : Optional.empty();
    }

    static String withoutHeader(String head, String name) {
        return headerLine(name).matcher(head).replaceAll("");
    }

    /** Replaces a header where it stands, or adds it as the last. */
    static byte[] withHeader(byte[] message, String name, String value) {
        String head = head(message);
        String line = name + ": " + new String(value.getBytes(UTF_8), ISO_8859_1) + "\r\n";
        Matcher old = headerLine(name).matcher(head);
        String changed = old.find()
                ? old.replaceFirst(Matcher.quoteReplacement(line))
                : head.stripTrailing() + "\r\n" + line + "\r\n";
        return (changed + new String(message, ISO_8859_1).substring(head.length())).getBytes(ISO_8859_1);
    }

    private static Pattern headerLine(String name) {
        return Pattern.compile("(?i)(?<=\n)" + Pattern.quote(name) + ":([^\n]*)\n");
    }

    private static void copyChunks(InputStream in, ByteArrayOutputStream message) throws IOException {
        while (true) {
            String line = readLine(in);
            message.writeBytes(line.getBytes(ISO_8859_1));
            int size = Integer.parseInt(line.split(";", 2)[0].strip(), 16);
            if (size == 0) {
                message.writeBytes(readHead(in).getBytes(ISO_8859_1));
                return;
            }
            message.writeBytes(in.readNBytes(size));
            message.writeBytes(readLine(in).getBytes(ISO_8859_1));
        }
    }

    private static String readLine(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        int next;
        do {
            next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        } while (next != '\n');
        return line.toString();
    }
}
