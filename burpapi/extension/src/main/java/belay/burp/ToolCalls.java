package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.core.ByteArray;
import burp.api.montoya.core.Range;
import burp.api.montoya.http.HttpService;
import burp.api.montoya.intruder.HttpRequestTemplate;
import burp.api.montoya.organizer.OrganizerItem;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Hands things to Repeater, Intruder, Comparer and Burp's AI, and reads Organizer. */
final class ToolCalls {
    private final MontoyaApi api;
    private final ErrorLog log;

    ToolCalls(MontoyaApi api, ErrorLog log) {
        this.api = api;
        this.log = log;
    }

    void repeater(Call call, Answer answer) throws CallFailure {
        if (call.has("name")) {
            api.repeater().sendToRepeater(call.request(), call.text("name"));
        } else {
            api.repeater().sendToRepeater(call.request());
        }
    }

    void intruder(Call call, Answer answer) throws CallFailure {
        HttpService service = call.target().service();
        byte[] request = call.required("request");
        HttpRequestTemplate template =
                HttpRequestTemplate.httpRequestTemplate(ByteArray.byteArray(request), positions(call, request.length));
        if (call.has("name")) {
            api.intruder().sendToIntruder(service, template, call.text("name"));
        } else {
            api.intruder().sendToIntruder(service, template);
        }
    }

    void comparer(Call call, Answer answer) throws CallFailure {
        api.comparer()
                .sendToComparer(
                        call.some("item").stream().map(ByteArray::byteArray).toArray(ByteArray[]::new));
    }

    void organizer(Call call, Answer answer) throws IOException, CallFailure {
        long offset = call.number("offset");
        if (offset < 0) {
            throw CallFailure.refused("the offset is negative; count from 0");
        }
        ItemReader reader = new ItemReader(log);
        for (OrganizerItem item : api.organizer().items().stream().skip(offset).toList()) {
            Reply reply = new Reply("item");
            reader.attempt(() -> reply.number("id", item.id()));
            reader.attempt(() -> reply.text("status", item.status().name()));
            answer.write(reader.pair(reply, item));
        }
    }

    void ai(Call call, Answer answer) throws CallFailure {
        String prompt = call.requiredText("text");
        if (!api.ai().isEnabled()) {
            throw CallFailure.refused(
                    "Burp's AI is off for belay; tick \"Use AI\" beside it in Burp's list of extensions");
        }
        answer.done().text("text", api.ai().prompt().execute(prompt).content());
    }

    private static List<Range> positions(Call call, int length) throws CallFailure {
        List<Long> starts = call.numbers("start");
        List<Long> ends = call.numbers("end");
        if (starts.size() != ends.size()) {
            throw CallFailure.refused("the positions do not pair up; give an end for each start");
        }
        List<Range> positions = new ArrayList<>();
        for (int i = 0; i < starts.size(); i++) {
            long start = starts.get(i);
            long end = ends.get(i);
            if (start < 0 || start > end || end > length) {
                throw CallFailure.refused(
                        "a position is not inside the request; give offsets in bytes, the start first");
            }
            positions.add(Range.range((int) start, (int) end));
        }
        positions.sort(Comparator.comparingInt(Range::startIndexInclusive).thenComparingInt(Range::endIndexExclusive));
        for (int i = 1; i < positions.size(); i++) {
            if (positions.get(i).startIndexInclusive() < positions.get(i - 1).endIndexExclusive()) {
                throw CallFailure.refused("two positions overlap; keep them apart");
            }
        }
        return positions;
    }
}
