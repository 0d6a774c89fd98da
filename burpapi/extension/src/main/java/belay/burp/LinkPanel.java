package belay.burp;

import burp.api.montoya.ui.UserInterface;
import burp.api.montoya.ui.settings.SettingsPanel;
import java.awt.BorderLayout;
import java.util.Set;
import javax.swing.BorderFactory;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JTextField;

/** The extension's page in Burp's settings: the line to paste into a belay that cannot read the link file. */
final class LinkPanel implements SettingsPanel {
    private static final int GAP = 8;

    private final JPanel panel = new JPanel(new BorderLayout());

    private LinkPanel(Link link) {
        JTextField line = new JTextField(link.line());
        line.setEditable(false);
        JButton copy = new JButton("Copy");
        copy.addActionListener(click -> {
            line.selectAll();
            line.copy();
        });

        JPanel rows = new JPanel(new BorderLayout(GAP, GAP));
        rows.add(
                new JLabel("For belay in WSL or behind a tunnel, run \"belay link\" there and paste this line."),
                BorderLayout.NORTH);
        rows.add(line, BorderLayout.CENTER);
        rows.add(copy, BorderLayout.EAST);
        panel.setBorder(BorderFactory.createEmptyBorder(GAP, GAP, GAP, GAP));
        panel.add(rows, BorderLayout.NORTH);
    }

    static void register(UserInterface userInterface, Link link) {
        userInterface.registerSettingsPanel(new LinkPanel(link));
    }

    @Override
    public JComponent uiComponent() {
        return panel;
    }

    @Override
    public Set<String> keywords() {
        return Set.of("belay", "link", "token", "WSL", "tunnel");
    }
}
