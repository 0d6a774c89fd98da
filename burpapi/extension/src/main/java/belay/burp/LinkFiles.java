package belay.burp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The folder in which each running Burp leaves its port and token for belay. */
final class LinkFiles {
    /** A link, and the socket that listens on its port. */
    record Claim(Link link, ServerSocketChannel socket) {}

    private static final int MAX_FILE_BYTES = 256;
    private static final int TOKEN_BYTES = 32;
    private static final int BACKLOG = 512;

    private final SecureRandom random = new SecureRandom();
    private final Path folder;
    private final ErrorLog log;

    LinkFiles(Path folder, ErrorLog log) {
        this.folder = folder;
        this.log = log;
    }

    /** Takes over the first sound file whose port is free, or else makes a new link. */
    Claim claim() throws IOException {
        for (Link link : stored()) {
            Optional<ServerSocketChannel> socket = bindIfFree(link.port());
            if (socket.isPresent()) {
                return new Claim(link, socket.get());
            }
        }
        ServerSocketChannel socket = bind(0);
        byte[] token = new byte[TOKEN_BYTES];
        random.nextBytes(token);
        Link link = new Link(socket.socket().getLocalPort(), HexFormat.of().formatHex(token));
        try {
            OwnerOnly.write(folder, link.fileName(), link.line() + "\n");
        } catch (IOException e) {
            log.problem("belay cannot find this Burp by itself, since its link file could not be written (" + e
                    + "). Run \"belay link\", and paste the line from the extension's settings.");
        }
        return new Claim(link, socket);
    }

    private List<Link> stored() {
        try (Stream<Path> files = Files.list(folder)) {
            return files.flatMap(file -> read(file).stream())
                    .sorted(Comparator.comparingInt(Link::port))
                    .toList();
        } catch (IOException | UncheckedIOException e) {
            return List.of();
        }
    }

    private static Optional<Link> read(Path file) {
        try {
            if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                    || Files.size(file) > MAX_FILE_BYTES
                    || !OwnerOnly.holdsFor(file)) {
                return Optional.empty();
            }
            return Link.parse(Files.readString(file, ISO_8859_1)).filter(link -> file.endsWith(link.fileName()));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static Optional<ServerSocketChannel> bindIfFree(int port) {
        try {
            return Optional.of(bind(port));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static ServerSocketChannel bind(int port) throws IOException {
        ServerSocketChannel socket = ServerSocketChannel.open(StandardProtocolFamily.INET);
        try {
            return socket.bind(new InetSocketAddress(Link.HOST, port), BACKLOG);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }
}
