package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.collaborator.CollaboratorClient;
import burp.api.montoya.collaborator.CollaboratorPayload;
import burp.api.montoya.collaborator.Interaction;
import burp.api.montoya.collaborator.PayloadOption;
import burp.api.montoya.collaborator.SecretKey;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/** Makes Collaborator payloads, and reads what reached them. belay keeps the keys, so they outlast Burp. */
final class CollaboratorCalls {
    private static final Pattern CUSTOM_DATA = Pattern.compile("[A-Za-z0-9]{0,16}");

    private final MontoyaApi api;
    private final ErrorLog log;

    CollaboratorCalls(MontoyaApi api, ErrorLog log) {
        this.api = api;
        this.log = log;
    }

    void payload(Call call, Answer answer) throws IOException, CallFailure {
        String data = call.text("customData");
        if (!CUSTOM_DATA.matcher(data).matches()) {
            throw CallFailure.refused("Burp does not take this custom data; use up to 16 letters and digits");
        }
        PayloadOption[] options = call.choices("option", PayloadOption.class).toArray(PayloadOption[]::new);
        CollaboratorClient client = api.collaborator().createClient();
        CollaboratorPayload payload =
                data.isEmpty() ? client.generatePayload(options) : client.generatePayload(data, options);
        answer.write(new Reply("payload")
                .text("host", payload.toString())
                .text("key", client.getSecretKey().toString()));
    }

    void poll(Call call, Answer answer) throws IOException {
        ItemReader reader = new ItemReader(log);
        for (String key : call.texts("key")) {
            List<Interaction> interactions;
            try {
                interactions = api.collaborator()
                        .restoreClient(SecretKey.secretKey(key))
                        .getAllInteractions();
            } catch (RuntimeException e) {
                log.thrown("polling Collaborator", e);
                answer.write(new Reply("skipped"));
                continue;
            }
            for (Interaction interaction : interactions) {
                answer.write(reply(interaction, reader));
            }
        }
    }

    private static Reply reply(Interaction interaction, ItemReader reader) {
        Reply reply = new Reply("interaction");
        reader.attempt(() -> reply.text("id", interaction.id().toString()));
        reader.attempt(() -> reply.text("type", interaction.type().name()));
        reader.attempt(() -> reply.time(interaction.timeStamp()));
        reader.attempt(() -> reply.text("client", interaction.clientIp().getHostAddress()));
        reader.attempt(() -> interaction.customData().ifPresent(data -> reply.text("customData", data)));
        reader.attempt(() -> interaction.dnsDetails().ifPresent(dns -> reply.payload("query", dns.query())));
        reader.attempt(() -> interaction.httpDetails().ifPresent(http -> reader.pair(reply, http.requestResponse())));
        reader.attempt(
                () -> interaction.smtpDetails().ifPresent(smtp -> reply.text("conversation", smtp.conversation())));
        return reply;
    }
}
