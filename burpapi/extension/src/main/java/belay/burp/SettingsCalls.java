package belay.burp;

import burp.api.montoya.MontoyaApi;
import burp.api.montoya.burpsuite.BurpSuite;
import burp.api.montoya.burpsuite.TaskExecutionEngine;

/** Reads and changes Burp's options and switches. */
final class SettingsCalls {
    private final MontoyaApi api;

    SettingsCalls(MontoyaApi api) {
        this.api = api;
    }

    void scope(Call call, Answer answer) {
        answer.done().text("text", api.burpSuite().exportProjectOptionsAsJson("target.scope"));
    }

    void getOptions(Call call, Answer answer) {
        BurpSuite burp = api.burpSuite();
        answer.done()
                .text("text", call.flag("user") ? burp.exportUserOptionsAsJson() : burp.exportProjectOptionsAsJson());
    }

    void setOptions(Call call, Answer answer) throws CallFailure {
        if (call.flag("user")) {
            api.burpSuite().importUserOptionsFromJson(call.requiredText("text"));
        } else {
            api.burpSuite().importProjectOptionsFromJson(call.requiredText("text"));
        }
    }

    void intercept(Call call, Answer answer) {
        if (call.flag("on")) {
            api.proxy().enableIntercept();
        } else {
            api.proxy().disableIntercept();
        }
    }

    void taskEngine(Call call, Answer answer) {
        api.burpSuite()
                .taskExecutionEngine()
                .setState(
                        call.flag("on")
                                ? TaskExecutionEngine.TaskExecutionEngineState.RUNNING
                                : TaskExecutionEngine.TaskExecutionEngineState.PAUSED);
    }
}
