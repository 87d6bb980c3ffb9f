import java.util.List;
import java.util.Map;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.elasticsearch.index.analysis.PreConfiguredTokenizer;
import org.elasticsearch.index.analysis.TokenFilterFactory;
import org.elasticsearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.elasticsearch.plugins.AnalysisPlugin;
import org.elasticsearch.plugins.Plugin;

/**
 * Lets a minimal Elasticsearch store users and API keys. Its security index analyses e-mail
 * addresses with parts that only the full distribution has, so this supplies inert stand-ins.
 */
public class EmailAnalysis extends Plugin implements AnalysisPlugin {
    record Unchanged(String name) implements TokenFilterFactory {
        public TokenStream create(TokenStream tokens) {
            return tokens;
        }
    }

    public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
        AnalysisProvider<TokenFilterFactory> inert = (index, env, name, given) -> new Unchanged(name);
        return Map.of("pattern_capture", inert, "unique", inert);
    }

    public List<PreConfiguredTokenizer> getPreConfiguredTokenizers() {
        return List.of(PreConfiguredTokenizer.singleton("uax_url_email", StandardTokenizer::new));
    }
}
