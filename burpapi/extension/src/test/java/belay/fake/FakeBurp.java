package belay.fake;

import burp.api.montoya.EnhancedCapability;
import burp.api.montoya.MontoyaApi;
import burp.api.montoya.core.ToolType;
import burp.api.montoya.extension.Extension;
import burp.api.montoya.extension.ExtensionUnloadingHandler;
import burp.api.montoya.http.message.HttpRequestResponse;
import burp.api.montoya.internal.ObjectFactoryLocator;
import burp.api.montoya.logging.Logging;
import burp.api.montoya.project.Project;
import burp.api.montoya.scope.Scope;
import burp.api.montoya.scope.ScopeChange;
import burp.api.montoya.scope.ScopeChangeHandler;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import javax.swing.SwingUtilities;

/** A strict stand-in for Burp that runs the real JAR. It takes commands on its standard input; README.md lists them. */
public final class FakeBurp {
    private static final int BUFFER_BYTES = 1 << 16;

    private final Usage usage = new Usage();
    private final Parts parts;
    private final FakeProject project;
    private final FakeHttp http;
    private final FakeProxy proxy;
    private final FakeTools tools;
    private final FakeScanner scanner;
    private final FakeCollaborator collaborator;
    private final FakeWindow window;
    private final FakeSuite suite;
    private final ExtensionLoader loader;

    private FakeBurp(Path jar, Parts parts, FakeProject project) {
        this.parts = parts;
        this.project = project;
        this.http = new FakeHttp(parts);
        this.proxy = new FakeProxy(parts, project, http);
        this.tools = new FakeTools(parts);
        this.scanner = new FakeScanner(parts);
        this.collaborator = new FakeCollaborator(parts);
        this.window = new FakeWindow(parts);
        this.suite = new FakeSuite(parts, project);
        this.loader = new ExtensionLoader(jar, parts.handlers());
    }

    /** Takes the JAR, the project's file, and "community" for that edition. */
    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        if (arguments.length < 2
                || arguments.length > 3
                || arguments.length == 3 && !"community".equals(arguments[2])) {
            System.err.println("usage: FakeBurp JAR PROJECT_FILE [community]");
            System.exit(2);
        }
        // Other threads would keep a fake alive that can no longer answer.
        Thread.currentThread().setUncaughtExceptionHandler((thread, e) -> {
            e.printStackTrace();
            System.exit(1);
        });
        Parts parts = Parts.of(arguments.length == 2);
        ObjectFactoryLocator.FACTORY = new FakeFactory(parts.strict(), parts.messages()).build();
        FakeProject project = FakeProject.open(Path.of(arguments[1]), parts.strict(), parts.messages());
        FakeBurp burp = new FakeBurp(Path.of(arguments[0]), parts, project);
        burp.load();
        try (ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            new Thread(() -> new ProxyListener(burp.proxy, parts.messages()).serve(listener), "fake-listener").start();
            write(List.of(new WireRecord("ready")
                    .with("proxy", listener.getLocalPort())
                    .with("project", project.id())));
            burp.obey(new DataInputStream(new BufferedInputStream(System.in, BUFFER_BYTES)));
        } catch (EOFException noMoreCommands) {
            System.exit(0);
        }
    }

    private void obey(DataInputStream in) throws IOException {
        while (true) {
            WireRecord command = WireRecord.read(in);
            List<WireRecord> answer = new ArrayList<>();
            try {
                answer.add(run(command, answer));
            } catch (IOException
                    | ReflectiveOperationException
                    | ExecutionException
                    | InterruptedException
                    | RuntimeException e) {
                answer.add(new WireRecord("failed").with("text", e));
            }
            write(answer);
        }
    }

    private static void write(List<WireRecord> records) {
        records.forEach(one -> System.out.writeBytes(one.encode()));
        System.out.flush();
    }

    /** Does a command, and returns its closing record. */
    private WireRecord run(WireRecord command, List<WireRecord> answer)
            throws IOException, ReflectiveOperationException, ExecutionException, InterruptedException {
        WireRecord done = new WireRecord("done");
        switch (command.kind()) {
            case "row" -> done.with("id", proxy.add(command));
            case "respond" -> proxy.respond(command.integer("id"), command.bytes("response"));
            case "annotate" ->
                project.change(command.has("notes") ? command : command.with("notes", ""))
                        .run();
            case "delete", "project" -> project.change(command).run();
            case "clear" -> {
                proxy.settle();
                project.change(command).run();
            }
            case "settle" -> proxy.settle();
            case "socket" -> done.with("id", proxy.addMessage(command));
            case "repeat" -> http.pass(ToolType.REPEATER, command);
            case "other_extension" -> http.pass(ToolType.EXTENSIONS, command);
            case "select" -> select(command);
            case "scope" -> setScope(command);
            case "organize" -> tools.organize(command);
            case "issue" -> scanner.addIssue(command);
            case "interact" -> collaborator.interact(command.text("host"), command.text("conversation"));
            case "editor" -> onEventThread(Executors.callable(() -> window.focusEditor(command)));
            case "settings" -> done = onEventThread(() -> window.settings(command.has("picture")));
            case "ai" -> tools.enableAi(command.has("on"));
            case "resolve" -> http.resolve(command);
            case "session_rule" -> http.setRule(command);
            case "break" -> parts.strict().breakOnly(command.texts("call"));
            case "log" -> parts.recorder().takeDeeds(answer);
            case "output" -> parts.recorder().takeOutput(answer);
            case "stats" -> addStats(done);
            case "unload" -> {
                loader.unload();
                proxy.closeSockets();
            }
            case "load" -> load();
            default -> throw new IllegalArgumentException("no such command: " + command.kind());
        }
        return done;
    }

    private void load() throws IOException, ReflectiveOperationException {
        tools.enableAi(loader.load(api()).contains(EnhancedCapability.AI_FEATURES));
    }

    private void select(WireRecord command) throws ExecutionException, InterruptedException {
        List<HttpRequestResponse> rows = command.texts("id").stream()
                .map(id -> project.selected(Integer.parseInt(id)))
                .toList();
        Optional<HttpRequestResponse> edited =
                command.has("request") ? Optional.of(parts.messages().pair(command)) : Optional.empty();
        onEventThread(Executors.callable(() -> window.select(rows, edited, command.has("hotkey"))));
    }

    private void setScope(WireRecord command) {
        project.change(command).run();
        ScopeChange empty = parts.strict().fake(ScopeChange.class).build();
        parts.handlers().of(ScopeChangeHandler.class).forEach(handler -> handler.scopeChanged(empty));
    }

    private void addStats(WireRecord done) {
        done.with("calls", parts.strict().calls())
                .with("historyScans", proxy.scans())
                .with("bodyReads", project.bodyReads());
        parts.recorder().violations().forEach(text -> done.with("violation", text));
        usage.addTo(done);
    }

    private static <T> T onEventThread(Callable<T> work) throws ExecutionException, InterruptedException {
        FutureTask<T> task = new FutureTask<>(work);
        SwingUtilities.invokeLater(task);
        return task.get();
    }

    private MontoyaApi api() {
        Strict strict = parts.strict();
        Recorder recorder = parts.recorder();
        return strict.fake(MontoyaApi.class)
                .gives(
                        "extension",
                        strict.fake(Extension.class)
                                .does("setName", given -> recorder.logged("name", given[0]))
                                .answers(
                                        "registerUnloadingHandler",
                                        parts.handlers().registering(ExtensionUnloadingHandler.class))
                                .build())
                .gives(
                        "logging",
                        strict.fake(Logging.class)
                                .does("logToOutput", given -> recorder.logged("output", given[0]))
                                .does(
                                        "logToError",
                                        given -> recorder.logged(
                                                "error",
                                                Arrays.stream(given)
                                                        .map(String::valueOf)
                                                        .collect(Collectors.joining(" "))))
                                .does("raiseInfoEvent", given -> recorder.logged("event", given[0]))
                                .build())
                .gives(
                        "project",
                        strict.fake(Project.class)
                                .answers("id", none -> project.id())
                                .gives("name", "Fake project")
                                .build())
                .gives(
                        "scope",
                        strict.fake(Scope.class)
                                .answers(
                                        "registerScopeChangeHandler",
                                        parts.handlers().registering(ScopeChangeHandler.class))
                                .build())
                .gives("burpSuite", suite.build())
                .gives("proxy", proxy.build())
                .gives("http", http.build())
                .gives("userInterface", window.build())
                .gives("siteMap", scanner.siteMap())
                .gives("repeater", tools.repeater())
                .gives("intruder", tools.intruder())
                .gives("comparer", tools.comparer())
                .gives("organizer", tools.organizer())
                .answers("ai", parts.ifProfessional(tools.ai()))
                .answers("scanner", parts.ifProfessional(scanner.scanner()))
                .answers("collaborator", parts.ifProfessional(collaborator.build()))
                .build();
    }
}
