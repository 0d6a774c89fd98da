package belay.fake;

import static java.nio.charset.StandardCharsets.US_ASCII;

import burp.api.montoya.collaborator.Collaborator;
import burp.api.montoya.collaborator.CollaboratorClient;
import burp.api.montoya.collaborator.CollaboratorPayload;
import burp.api.montoya.collaborator.DnsDetails;
import burp.api.montoya.collaborator.HttpDetails;
import burp.api.montoya.collaborator.Interaction;
import burp.api.montoya.collaborator.InteractionId;
import burp.api.montoya.collaborator.InteractionType;
import burp.api.montoya.collaborator.PayloadOption;
import burp.api.montoya.collaborator.SecretKey;
import burp.api.montoya.collaborator.SmtpDetails;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;

/** Collaborator. Each client has one payload, and hands each interaction over once. */
final class FakeCollaborator {
    private record Payload(String id, Optional<String> customData, BlockingQueue<Interaction> unread) {}

    private static final String SERVER = ".collaborator.test";

    private final Map<String, Payload> payloadsByKey = new ConcurrentHashMap<>();
    private final Parts parts;

    FakeCollaborator(Parts parts) {
        this.parts = parts;
    }

    Collaborator build() {
        return parts.strict()
                .fake(Collaborator.class)
                .answers("createClient", none -> client(UUID.randomUUID().toString()))
                .answers("restoreClient", given -> client(given[0].toString()))
                .build();
    }

    /** Adds a DNS and an HTTP interaction, and an SMTP one if there is a conversation. */
    void interact(String host, String conversation) {
        Payload payload = payloadsByKey.values().stream()
                .filter(known -> host.contains(known.id()))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("no payload has that host"));
        DnsDetails dns = parts.strict()
                .fake(DnsDetails.class)
                .gives("query", parts.messages().bytes(dnsQuery(host)))
                .build();
        payload.unread()
                .add(interaction(payload, InteractionType.DNS)
                        .gives("dnsDetails", Optional.of(dns))
                        .build());

        WireRecord pair = new WireRecord("pair")
                .with("host", host)
                .with("port", 80)
                .with("request", "GET / HTTP/1.1\r\nHost: " + host + "\r\n\r\n")
                .with("response", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
        HttpDetails http = parts.strict()
                .fake(HttpDetails.class)
                .gives("requestResponse", parts.messages().pair(pair))
                .build();
        payload.unread()
                .add(interaction(payload, InteractionType.HTTP)
                        .gives("httpDetails", Optional.of(http))
                        .build());

        if (!conversation.isEmpty()) {
            SmtpDetails smtp = parts.strict()
                    .fake(SmtpDetails.class)
                    .gives("conversation", conversation)
                    .build();
            payload.unread()
                    .add(interaction(payload, InteractionType.SMTP)
                            .gives("smtpDetails", Optional.of(smtp))
                            .build());
        }
    }

    private CollaboratorClient client(String key) {
        return parts.strict()
                .fake(CollaboratorClient.class)
                .gives(
                        "getSecretKey",
                        parts.strict()
                                .fake(SecretKey.class)
                                .gives("toString", key)
                                .build())
                .answers("generatePayload", given -> generate(key, given))
                .answers("getAllInteractions", none -> poll(key))
                .build();
    }

    private CollaboratorPayload generate(String key, Object[] given) {
        Optional<String> data = given.length > 1 ? Optional.of((String) given[0]) : Optional.empty();
        List<PayloadOption> options = List.of((PayloadOption[]) given[given.length - 1]);
        String id = UUID.randomUUID().toString().replace("-", "");
        payloadsByKey.put(key, new Payload(id, data, new LinkedBlockingQueue<>()));
        WireRecord deed = Recorder.deed("collaborator_payload").with("customData", data.orElse(null));
        options.forEach(option -> deed.with("option", option.name()));
        parts.recorder().did(deed);
        String host = options.contains(PayloadOption.WITHOUT_SERVER_LOCATION) ? id : id + SERVER;
        return parts.strict()
                .fake(CollaboratorPayload.class)
                .gives("toString", host)
                .build();
    }

    private List<Interaction> poll(String key) {
        Payload payload = payloadsByKey.get(key);
        if (payload == null) {
            throw new IllegalArgumentException("no client has the key " + key);
        }
        List<Interaction> interactions = new ArrayList<>();
        payload.unread().drainTo(interactions);
        return interactions;
    }

    private Strict.Builder<Interaction> interaction(Payload payload, InteractionType type) {
        return parts.strict()
                .fake(Interaction.class)
                .gives(
                        "id",
                        parts.strict()
                                .fake(InteractionId.class)
                                .gives("toString", payload.id())
                                .build())
                .gives("type", type)
                .gives("timeStamp", Messages.time(System.currentTimeMillis()))
                .gives("clientIp", InetAddress.getLoopbackAddress())
                .gives("customData", payload.customData())
                .gives("dnsDetails", Optional.empty())
                .gives("httpDetails", Optional.empty())
                .gives("smtpDetails", Optional.empty());
    }

    /** Makes a query for the host's address, as DNS has it on the wire. */
    private static byte[] dnsQuery(String host) {
        ByteArrayOutputStream query = new ByteArrayOutputStream();
        query.writeBytes(HexFormat.of().parseHex("abcd01000001000000000000"));
        for (String label : host.split("\\.")) {
            query.write(label.length());
            query.writeBytes(label.getBytes(US_ASCII));
        }
        query.writeBytes(HexFormat.of().parseHex("0000010001"));
        return query.toByteArray();
    }
}
