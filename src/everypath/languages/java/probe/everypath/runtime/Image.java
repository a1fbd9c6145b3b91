package everypath.runtime;

import java.util.ArrayList;
import java.util.List;

/** What rewritten classes refer to by number. There is one for each class loader. */
public final class Image {
    public final List<Site> sites = new ArrayList<>();
    public final List<ClassState> classes = new ArrayList<>();
    /** Whether the classes follow inputs through the program. */
    public final boolean hasShadows;

    public Image(boolean hasShadows) {
        this.hasShadows = hasShadows;
    }

    public int add(Site site) {
        sites.add(site);
        return sites.size() - 1;
    }
}
