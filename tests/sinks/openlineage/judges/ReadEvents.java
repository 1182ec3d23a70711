import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineageClientUtils;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** Reads events as DataHub's endpoint does, and prints how many column edges they hold. */
public class ReadEvents {
  public static void main(String[] arguments) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    int edges = 0;
    for (String line; (line = lines.readLine()) != null; ) {
      OpenLineage.RunEvent event = OpenLineageClientUtils.runEventFromJson(line);
      event.getRun().getFacets().getProcessing_engine().getName().length();
      for (var output : event.getOutputs()) {
        var lineage = output.getFacets().getColumnLineage();
        if (lineage != null) {
          for (var column : lineage.getFields().getAdditionalProperties().values()) {
            edges += column.getInputFields().size();
          }
        }
      }
    }
    System.out.println(edges);
  }
}
