import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.View;
import org.apache.spark.sql.connector.catalog.ViewCatalog;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** One of Spark 4's catalogs of views, which has any view that it is asked to drop. */
public final class Views implements ViewCatalog {
  private String name;

  public void initialize(String name, CaseInsensitiveStringMap options) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  public Identifier[] listViews(String[] namespace) {
    return new Identifier[0];
  }

  public View loadView(Identifier view) {
    return null;
  }

  public View createView(Identifier name, View view) {
    return view;
  }

  public View replaceView(Identifier name, View view) {
    return view;
  }

  public boolean dropView(Identifier view) {
    return true;
  }

  public void renameView(Identifier from, Identifier to) {}
}
