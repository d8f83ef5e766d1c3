site_name: Format 1
docs_dir: site
site_dir: _site
