package belay.burp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import burp.api.montoya.http.handler.HttpResponseReceived;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.http.message.responses.HttpResponse;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/**
 * Learns from the HTTP handler how belay's requests left, after session rules and other extensions. Burp does not say
 * which send a handler's response belongs to, so they are paired by target and by the response's bytes.
 */
final class SendWitness {
    private record Seen(byte[] request, byte[] responseDigest) {}

    /** A send's own response is among the last before it returns, so older ones can go. */
    private static final int MAX_SEEN = 256;

    private static final long MAX_SEEN_BYTES = 4L << 20;

    private final List<Send> inFlight = new CopyOnWriteArrayList<>();

    Send begin(Target target) {
        Send send = new Send(target);
        inFlight.add(send);
        return send;
    }

    void end(Send send) {
        inFlight.remove(send);
    }

    /** Takes note of a response to any extension, if one of belay's sends is waiting for that target. */
    void see(HttpResponseReceived response) {
        if (inFlight.isEmpty()) {
            return;
        }
        HttpRequest request = response.initiatingRequest();
        Target target = Target.of(request.httpService());
        List<Send> waiting =
                inFlight.stream().filter(send -> send.target.isSameAs(target)).toList();
        if (!waiting.isEmpty()) {
            Seen seen = new Seen(request.toByteArray().getBytes(), digest(response));
            waiting.forEach(send -> send.add(seen));
        }
    }

    private static byte[] digest(HttpResponse response) {
        try {
            return MessageDigest.getInstance("SHA-256")
                    .digest(response.toByteArray().getBytes());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }

    /** One send in flight, and the exchanges with its target that ended meanwhile. */
    static final class Send {
        private final Deque<Seen> seen = new ArrayDeque<>();
        private final Target target;
        private long bytes;

        private Send(Target target) {
            this.target = target;
        }

        /** Finds the request that got this response. Of several that got the same, it takes the most like the one asked for. */
        Optional<byte[]> requestFor(HttpResponse response, byte[] asked) {
            byte[] digest = digest(response);
            List<byte[]> candidates = snapshot().stream()
                    .filter(one -> Arrays.equals(one.responseDigest(), digest))
                    .map(Seen::request)
                    .toList();
            if (candidates.stream().anyMatch(request -> Arrays.equals(request, asked))) {
                return Optional.of(asked);
            }
            return candidates.stream().min(Comparator.comparingLong(request -> differingLines(asked, request)));
        }

        private synchronized List<Seen> snapshot() {
            return List.copyOf(seen);
        }

        private synchronized void add(Seen one) {
            seen.add(one);
            bytes += one.request().length;
            while (seen.size() > MAX_SEEN || bytes > MAX_SEEN_BYTES && seen.size() > 1) {
                bytes -= seen.remove().request().length;
            }
        }

        private static long differingLines(byte[] one, byte[] other) {
            Set<String> ones = lines(one);
            Set<String> others = lines(other);
            return ones.size()
                    + others.size()
                    - 2 * ones.stream().filter(others::contains).count();
        }

        private static Set<String> lines(byte[] message) {
            return new String(message, ISO_8859_1).lines().collect(Collectors.toSet());
        }
    }
}
