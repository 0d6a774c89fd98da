package belay.burp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** A port and its token, as 64 hex digits. */
record Link(int port, String token) {
    static final String HOST = "127.0.0.1";

    private static final Pattern LINE = Pattern.compile("belay://([0-9a-f]{64})@127\\.0\\.0\\.1:([1-9][0-9]{0,4})");

    static Optional<Link> parse(String line) {
        Matcher match = LINE.matcher(line.strip());
        if (!match.matches()) {
            return Optional.empty();
        }
        int port = Integer.parseInt(match.group(2));
        return port > Target.MAX_PORT ? Optional.empty() : Optional.of(new Link(port, match.group(1)));
    }

    String line() {
        return "belay://" + token + "@" + this;
    }

    String fileName() {
        return port + ".link";
    }

    /** Proves knowledge of the token without giving it away. */
    byte[] proof(String word, byte[]... nonces) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(HexFormat.of().parseHex(token), "HmacSHA256"));
            mac.update(word.getBytes(US_ASCII));
            for (byte[] nonce : nonces) {
                mac.update(nonce);
            }
            return mac.doFinal();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every Java has HMAC-SHA256", e);
        }
    }

    /** Gives the address alone, so that the token cannot slip into a log. */
    @Override
    public String toString() {
        return HOST + ":" + port;
    }
}
