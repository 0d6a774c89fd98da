package belay.fake;

import burp.api.montoya.ai.Ai;
import burp.api.montoya.ai.chat.Prompt;
import burp.api.montoya.ai.chat.PromptResponse;
import burp.api.montoya.comparer.Comparer;
import burp.api.montoya.core.Range;
import burp.api.montoya.http.HttpService;
import burp.api.montoya.http.message.requests.HttpRequest;
import burp.api.montoya.intruder.HttpRequestTemplate;
import burp.api.montoya.intruder.Intruder;
import burp.api.montoya.organizer.Organizer;
import burp.api.montoya.organizer.OrganizerItem;
import burp.api.montoya.organizer.OrganizerItemStatus;
import burp.api.montoya.repeater.Repeater;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Repeater, Intruder, Comparer, Organizer and Burp's AI. */
final class FakeTools {
    private final List<OrganizerItem> organized = new CopyOnWriteArrayList<>();
    private final Parts parts;
    private volatile boolean aiEnabled = true;

    FakeTools(Parts parts) {
        this.parts = parts;
    }

    void organize(WireRecord pair) {
        organized.add(parts.messages()
                .pair(OrganizerItem.class, pair)
                .gives("id", organized.size() + 1)
                .gives("status", OrganizerItemStatus.NEW)
                .build());
    }

    void enableAi(boolean enabled) {
        aiEnabled = enabled;
    }

    Organizer organizer() {
        return parts.strict()
                .fake(Organizer.class)
                .answers("items", none -> List.copyOf(organized))
                .build();
    }

    Repeater repeater() {
        return parts.strict()
                .fake(Repeater.class)
                .does(
                        "sendToRepeater",
                        given -> parts.recorder()
                                .did(Recorder.deed("repeater")
                                        .withRequest((HttpRequest) given[0])
                                        .with("name", given.length > 1 ? given[1] : null)))
                .build();
    }

    Intruder intruder() {
        return parts.strict()
                .fake(Intruder.class)
                .does("sendToIntruder", this::stageAttack)
                .build();
    }

    Comparer comparer() {
        return items -> {
            WireRecord deed = Recorder.deed("comparer");
            Arrays.stream(items).forEach(item -> deed.with("item", item.getBytes()));
            parts.recorder().did(deed);
        };
    }

    Ai ai() {
        Prompt prompt = parts.strict()
                .fake(Prompt.class)
                .answers("execute", given -> answer((String[]) given[0]))
                .build();
        return parts.strict()
                .fake(Ai.class)
                .answers("isEnabled", none -> aiEnabled)
                .gives("prompt", prompt)
                .build();
    }

    private void stageAttack(Object[] given) {
        HttpRequestTemplate template = (HttpRequestTemplate) given[1];
        WireRecord deed = Recorder.deed("intruder")
                .withTarget((HttpService) given[0])
                .with("request", template.content().getBytes())
                .with("name", given.length > 2 ? given[2] : null);
        for (Range position : template.insertionPointOffsets()) {
            deed.with("start", position.startIndexInclusive()).with("end", position.endIndexExclusive());
        }
        parts.recorder().did(deed);
    }

    private PromptResponse answer(String[] messages) {
        parts.recorder().require(aiEnabled, "Burp's AI was asked while it was off");
        String text = String.join("\n", messages);
        parts.recorder().did(Recorder.deed("ai").with("text", text));
        return () -> "You said: " + text;
    }
}
